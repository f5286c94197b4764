import { writeFileSync } from "node:fs";
import { VENDORS } from "../packages/channels/src/channels.ts";
import { format, ROOT } from "./format.ts";

// Browsers import the contract, so it may not import a channel.
const path = `${ROOT}packages/shared/src/contract/channels.ts`;
const names = Object.fromEntries(Object.entries(VENDORS).map(([name, { label }]) => [name, label]));
const source = `// Made from the list in packages/channels by \`npm run generate:api\`. Do not edit.

/** Every channel, with the name that people know it by. The API's enums and the dashboard's labels follow from this. */
export const CHANNEL_NAMES = ${JSON.stringify(names)};
`;
writeFileSync(path, format(path, source));
