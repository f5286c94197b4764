import { writeFileSync } from "node:fs";
import { brokenPromises, COMMITTED, currentDocument } from "./openapi/promised.ts";

const document = currentDocument();
const breaks = brokenPromises(document);
if (breaks.length > 0) {
  console.error(`openapi.json is unchanged, because this would break clients:\n\n${breaks.join("\n")}\n`);
  console.error('Undo that, or see "Changing the API" in CONTRIBUTING.md.');
  process.exit(1);
}
writeFileSync(COMMITTED, `${JSON.stringify(document, null, 2)}\n`);
