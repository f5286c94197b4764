import { errors } from "@switchboard/shared/contract/errors";
import { about } from "../route.ts";
import type { Rule } from "./rule.ts";

export const senderStatus: Rule = ({ route, sender }) =>
  sender.status === "active" ? undefined : errors.senderInactive(sender.status, about(route));
