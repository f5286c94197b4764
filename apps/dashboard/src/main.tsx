import { QueryClientProvider } from "@tanstack/preact-query";
import { cache } from "./lib/queries.ts";
import "./ui/index.ts";
import "./shell/shell.css";
import { render } from "preact";
import { takeClaimToken } from "./pages/entry/claim.tsx";
import { Root } from "./shell/root.tsx";

takeClaimToken();
render(
  <QueryClientProvider client={cache}>
    <Root />
  </QueryClientProvider>,
  document.body.appendChild(document.createElement("div")),
);
