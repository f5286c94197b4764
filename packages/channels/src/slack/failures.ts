import { errors } from "@switchboard/shared/contract/errors";
import type { ActionOutcome, ChannelFailure, SendOutcome } from "../channel.ts";
import type { SlackFailure } from "./web-api.ts";

const BAD_TOKEN = [
  "invalid_auth",
  "not_authed",
  "account_inactive",
  "token_revoked",
  "token_expired",
  "not_allowed_token_type",
];
const PASSING = ["ratelimited", "rate_limited", "service_unavailable", "request_timeout"];
/** Slack says of these that the call may have taken effect. */
const IN_DOUBT = ["internal_error", "fatal_error"];

/** Whether Slack has refused this one call for good, while the sender itself works. */
export const isFinal = (failure: SlackFailure): failure is Extract<SlackFailure, { kind: "error" }> =>
  failure.kind === "error" && ![...BAD_TOKEN, ...PASSING, ...IN_DOUBT].includes(failure.error);

/** What a failure means for a call that reads. */
export function toFailure(failure: SlackFailure): ChannelFailure {
  if (failure.kind === "lost") return { kind: "unavailable", reason: failure.reason };
  if (failure.kind === "limited")
    return { kind: "unavailable", reason: "Slack asks for a pause", waitMs: failure.waitMs };
  return BAD_TOKEN.includes(failure.error) ? { kind: "unauthorized" } : { kind: "unavailable", reason: failure.error };
}

/** For a call that changes something and is safe to repeat. */
export function toActionOutcome(failure: SlackFailure): Exclude<ActionOutcome, { kind: "done" }> {
  return isFinal(failure) ? { kind: "refused", refusal: refusalFor(failure).refusal } : toFailure(failure);
}

/** For a post, which is not. */
export function toSendOutcome(failure: SlackFailure): SendOutcome {
  if (failure.kind === "lost" && failure.written) return { kind: "unknown", reason: failure.reason };
  if (failure.kind === "error" && IN_DOUBT.includes(failure.error)) return { kind: "unknown", reason: failure.error };
  return toActionOutcome(failure);
}

function refusalFor({ error, needed }: { error: string; needed?: string }) {
  if (error === "not_in_channel") return errors.removedFromGroup();
  if (error === "missing_scope")
    return errors.channelRefused(error, `Give the Slack app the scope ${needed ?? "that it lacks"}, and reinstall it.`);
  if (error === "messages_tab_disabled")
    return errors.contactUnreachable(error, "Turn on the Messages tab of the Slack app.");
  if (/^(channel_not_found|user_not_found|user_disabled|is_archived|restricted_action)/.test(error)) {
    return errors.contactUnreachable(
      error,
      "Check that the person or channel exists, and that the app may post there.",
    );
  }
  if (error === "edit_window_closed") return errors.tooOldTo("edit");
  if (/^(no_text|invalid_blocks|invalid_name|msg_.*too_long)/.test(error)) {
    return errors.unsupportedContent("content", `Slack refused this content: ${error}`, "Send it in another form.");
  }
  return errors.channelRefused(error);
}
