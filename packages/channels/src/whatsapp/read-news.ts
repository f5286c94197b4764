import type { News, Receipt } from "../news.ts";
import { idOf, listOf, textOf } from "../untrusted.ts";
import type { NumberCredentials } from "./credentials.ts";
import { flagOf, refusalOf, throttleOf } from "./failures.ts";
import { readFault } from "./graph-api.ts";
import { readStanding } from "./template-shapes.ts";
import type { Change, Status } from "./webhook.ts";

/** A failure may also say something about the sender. */
export function readStatus(status: Status, number: NumberCredentials): { receipt?: Receipt; news?: News } {
  const about = { channelMessageId: idOf(status.id), ref: textOf(status.biz_opaque_callback_data) };
  switch (status.status) {
    case "sent":
    case "delivered":
    case "read":
      return { receipt: { ...about, status: status.status } };
    case "played":
      return { receipt: { ...about, status: "read" } };
    case "failed": {
      const fault = readFault(listOf(status.errors)[0] ?? {}, number);
      const receipt: Receipt = { ...about, status: "failed", refusal: refusalOf(fault) };
      const [flag, throttle] = [flagOf(fault), throttleOf(fault)];
      if (flag) return { receipt, news: { kind: "flag", reason: flag } };
      return { receipt, news: throttle ? { kind: "throttle", reason: throttle } : undefined };
    }
    default:
      return {};
  }
}

/** What a change of any field but `messages` means for the sender. */
export function readNews({ field, value }: Change): News | undefined {
  switch (field) {
    case "message_template_status_update": {
      const standing = readStanding(value.event, value.reason);
      return standing
        ? { kind: "template", vendorId: idOf(value.message_template_id), ...standing }
        : { kind: "check_up" };
    }
    // None of these holds what we store: the first has no rating, and may be about another number of the account.
    case "phone_number_quality_update":
    case "message_template_quality_update":
    case "message_template_components_update":
    case "template_category_update":
      return { kind: "check_up" };
    case "account_update": {
      const state = [value.ban_info?.waba_ban_state].flat().at(-1);
      if (state === "DISABLE" || value.event === "ACCOUNT_DELETED") return { kind: "flag", reason: "account_disabled" };
      if (listOf(value.restriction_info).some((it) => it?.restriction_type === "RESTRICTED_BIZ_INITIATED_MESSAGING")) {
        return { kind: "throttle", reason: "account_restricted" };
      }
      return state === "SCHEDULE_FOR_DISABLE" ? { kind: "throttle", reason: "account_at_risk" } : { kind: "check_up" };
    }
    default:
      return undefined;
  }
}
