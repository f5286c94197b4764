import { writeFileSync } from "node:fs";
import { clientSources } from "./client-sources.ts";

for (const [path, text] of Object.entries(clientSources())) writeFileSync(path, text);
