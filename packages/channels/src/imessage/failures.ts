import { errors } from "@switchboard/shared/contract/errors";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import type { ActionOutcome, ChannelFailure, SendOutcome } from "../channel.ts";
import { maybeIdOf } from "../untrusted.ts";
import type { Answer, RelayFailure } from "./relay.ts";
import { errorOf, type Row } from "./rows.ts";

/** The relay checks this before it does anything, so such a call had no effect. */
export const lacksPrivateApi = (answer: Answer<unknown>) =>
  answer.kind === "error" && /Private API (is not enabled|Helper is not connected)/i.test(answer.description);

export const needsPrivateApi = (param: string, what: string) =>
  errors.unsupportedContent(
    param,
    `${what} needs the relay's Private API, which is off.`,
    "Send text instead; `GET /v1/capabilities` shows what a conversation allows.",
  );

/** What the codes mean is not documented, so the number is passed on. */
export const undelivered = (code: number): Refusal =>
  errors.channelRefused(
    `Messages could not deliver it (error ${code}).`,
    "Check that the address is on iMessage and that the Mac is signed in, then send it anew.",
  ).refusal;

/** What a failure means for a call that reads. */
export function toFailure(failure: RelayFailure): ChannelFailure {
  if (failure.kind === "lost") return { kind: "unavailable", reason: failure.reason };
  if (failure.status === 401) return { kind: "unauthorized", reason: "password_refused" };
  return { kind: "unavailable", reason: failure.description };
}

/** For a call that changes something and is safe to repeat. */
export function toActionOutcome(failure: RelayFailure): Exclude<ActionOutcome, { kind: "done" }> {
  if (lacksPrivateApi(failure)) return { kind: "refused", refusal: needsPrivateApi("content", "This").refusal };
  if (failure.kind === "lost") return toFailure(failure);
  // A tunnel whose Mac is away answers 404, which says nothing about the call.
  const isFinal = failure.status === 413 || (failure.own && [400, 403, 404].includes(failure.status));
  if (!isFinal) return toFailure(failure);
  return { kind: "refused", refusal: errors.channelRefused(failure.description).refusal };
}

/** For a send, which is not. */
export function toSendOutcome(answer: Answer<Row | undefined>): SendOutcome {
  if (answer.kind === "lost") return answer.written ? { kind: "unknown", reason: answer.reason } : toFailure(answer);
  const row = answer.data as Row | null | undefined;
  const error = errorOf(row);
  if (error) return { kind: "refused", refusal: undelivered(error) };
  if (answer.kind === "ok") {
    const channelMessageId = maybeIdOf(row?.guid);
    if (!channelMessageId) return { kind: "unknown", reason: "an answer without the message" };
    return { kind: "accepted", channelMessageId };
  }
  if (answer.status >= 500 && !lacksPrivateApi(answer)) return { kind: "unknown", reason: answer.description };
  return toActionOutcome(answer);
}
