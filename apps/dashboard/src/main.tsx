import "./ui/index.ts";
import "./shell/shell.css";
import { render } from "preact";
import { takeClaimToken } from "./pages/entry/claim.tsx";
import { Root } from "./shell/root.tsx";

takeClaimToken();
render(<Root />, document.body.appendChild(document.createElement("div")));
