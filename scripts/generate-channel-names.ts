import { writeFileSync } from "node:fs";
import { VENDORS } from "../packages/channels/src/channels.ts";
import { format, ROOT } from "./format.ts";

// Browsers import the contract, so it may not import a channel.
const path = `${ROOT}packages/shared/src/contract/channels.ts`;
const names = Object.fromEntries(Object.entries(VENDORS).map(([name, { label }]) => [name, label]));
const facts = Object.entries(VENDORS).map(([name, { tiers, enabledBy, groups, connecting }]) => [
  name,
  { tiers, enabledBy, groups, form: connecting?.form },
]);
const source = `// Made from the list in packages/channels by \`npm run generate:api\`. Do not edit.
import type { ConnectForm } from "./connect-form.ts";

/** Every channel, with the name that people know it by. The API's enums and the dashboard's labels follow from this. */
export const CHANNEL_NAMES = ${JSON.stringify(names)};

/** What the contract and the dashboard need of each vendor. */
export const CHANNEL_FACTS: Record<keyof typeof CHANNEL_NAMES, { tiers: string[]; enabledBy?: string; groups?: string; form?: ConnectForm }> =
  ${JSON.stringify(Object.fromEntries(facts))};
`;
writeFileSync(path, format(path, source));
