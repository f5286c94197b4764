import { errors } from "@switchboard/shared/contract/errors";
import { about } from "../route.ts";
import type { Rule } from "./rule.ts";

/** A shared sender reaches only people who are joined to the sending app. */
export const membership: Rule = ({ route, sender }) =>
  sender.app_id === null && !route.joined ? errors.notJoined(about(route)) : undefined;
