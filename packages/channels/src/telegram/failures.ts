import { errors } from "@switchboard/shared/contract/errors";
import { storableText } from "@switchboard/shared/contract/text";
import type { ActionOutcome, ChannelFailure, SendOutcome } from "../channel.ts";
import type { BotApiFailure } from "./bot-api.ts";

// Telegram's wording has changed before, so the status decides first and a substring second.

const CONTENT_FAULT = /too long|too big|_INVALID|_TOO_LONG|VOICE_MESSAGES_FORBIDDEN|IMAGE_PROCESS_FAILED|non-empty/;

/** What a failure means for a call that reads. */
export function toFailure(failure: BotApiFailure): ChannelFailure {
  if (failure.kind === "lost") return { kind: "unavailable", reason: failure.reason };
  if (failure.status === 401) return { kind: "unauthorized" };
  const waitMs = failure.status === 429 ? (failure.retryAfter ?? 1) * 1000 : undefined;
  return { kind: "unavailable", reason: storableText(failure.description), waitMs };
}

/** For a call that changes something and is safe to repeat. */
export function toActionOutcome(failure: BotApiFailure): Exclude<ActionOutcome, { kind: "done" }> {
  if (failure.kind === "lost" || failure.status >= 500 || [401, 429].includes(failure.status))
    return toFailure(failure);
  // After `logOut` every call is a 400 for ten minutes or more, which must not fail a whole backlog.
  if (failure.description === "Logged out") return toFailure(failure);
  return { kind: "refused", refusal: refusalFor(failure.status, storableText(failure.description)).refusal };
}

/** For a send, which is not. */
export function toSendOutcome(failure: BotApiFailure): SendOutcome {
  if (failure.kind === "error" && failure.movedTo)
    return { kind: "unavailable", reason: failure.description, movedTo: String(failure.movedTo) };
  if (failure.kind === "lost" && failure.written) return { kind: "unknown", reason: failure.reason };
  if (failure.kind === "error" && failure.status >= 500)
    return { kind: "unknown", reason: storableText(failure.description) };
  return toActionOutcome(failure);
}

function refusalFor(status: number, description: string) {
  if (status === 403 && description.includes("blocked")) return errors.contactBlocked();
  if (status === 403 && /kicked|not a member|group chat was deleted/.test(description))
    return errors.removedFromGroup();
  if (/thread not found|TOPIC_(CLOSED|DELETED)/.test(description)) {
    return errors.contactUnreachable(description, "The topic is closed or deleted. Send to its `parent` conversation.");
  }
  if (description.includes("not enough rights"))
    return errors.contactUnreachable(description, "Have an admin let the bot write.");
  if (description.includes("user is deactivated")) {
    return errors.contactUnreachable(description, "The person has deleted their account, so send them nothing more.");
  }
  if (status === 403 || description.includes("chat not found")) return errors.contactUnreachable(description);
  if (description.includes("can't be deleted")) return errors.tooOldTo("unsend");
  if (status === 413 || CONTENT_FAULT.test(description)) {
    return errors.unsupportedContent(
      "content",
      `Telegram refused this content: ${description}`,
      "Send it in another form.",
    );
  }
  return errors.channelRefused(description);
}
