import { errors } from "@switchboard/shared/contract/errors";
import type { Rule } from "./rule.ts";

/** A suspended app's keys are refused at the door, but a webhook's reply comes with no key. */
export const appStatus: Rule = ({ appHalted }) => (appHalted ? errors.appSuspended() : undefined);
