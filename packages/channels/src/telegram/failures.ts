import { errors } from "@switchboard/shared/contract/errors";
import { storableText } from "@switchboard/shared/contract/text";
import type { SendOutcome, Trouble } from "../channel.ts";
import type { BotApiFailure } from "./bot-api.ts";

// Telegram's wording has changed before, so the status decides first and a substring second.

/** What a failure means for a call that is safe to repeat. */
export function toTrouble(failure: BotApiFailure): Trouble {
  if (failure.kind === "lost") return { kind: "unavailable", reason: failure.reason };
  if (failure.status === 401) return { kind: "unauthorized" };
  const waitMs = failure.status === 429 ? (failure.retryAfter ?? 1) * 1000 : undefined;
  return { kind: "unavailable", reason: storableText(failure.description), waitMs };
}

/** What a failure means for a send, which is not. */
export function toSendOutcome(failure: BotApiFailure): SendOutcome {
  if (failure.kind === "lost")
    return failure.written ? { kind: "unknown", reason: failure.reason } : toTrouble(failure);
  const description = storableText(failure.description);
  if (failure.status >= 500) return { kind: "unknown", reason: description };
  if (failure.status === 401 || failure.status === 429) return toTrouble(failure);
  return { kind: "refused", refusal: refusalFor(failure.status, description).refusal };
}

function refusalFor(status: number, description: string) {
  if (status === 403 && description.includes("blocked")) return errors.contactBlocked();
  if (status === 403 || description.includes("chat not found")) return errors.contactUnreachable(description);
  return errors.channelRefused(description);
}
