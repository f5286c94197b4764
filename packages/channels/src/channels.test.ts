import { CHANNEL_NAMES } from "@switchboard/shared/contract/channels";
import { expect, test } from "vitest";
import { VENDORS } from "./channels.ts";

test("the contract's names of the channels are current: `npm run generate:api`", () => {
  expect(Object.entries(CHANNEL_NAMES)).toEqual(Object.entries(VENDORS).map(([name, { label }]) => [name, label]));
});
