import { type MessageRow, queuedSince } from "@switchboard/core/messages/messages";
import type { Evidence } from "@switchboard/core/trace/evidence";
import type { Reason } from "@switchboard/core/trace/notes";
import type { Verdict } from "@switchboard/shared/contract/trace";
import { iso } from "@switchboard/shared/runtime/clock";
import { codeOf } from "../http/refusals.ts";
import { claimsTurns } from "./turns.ts";
import { explain, sentence } from "./wording.ts";

/** The rules that the gate applies again when a message's turn has come. Any other failure is the channel's. */
const GATE_CODES = ["not_joined", "no_consent", "window_closed", "queued_too_long", "expired", "superseded"];

export const hasLeft = ({ status }: MessageRow) => ["sent", "delivered", "read"].includes(status);

export function failureCode(reason: Reason): Verdict["code"] {
  return [...GATE_CODES, "human_in_control", "opted_out", "sandbox_key_expired"].includes(codeOf(reason))
    ? "refused"
    : "channel_failed";
}

/** What was sent since the inbound message, apart from late answers to an earlier one. */
function sentSince(inbound: MessageRow, { messages, event }: Evidence): MessageRow[] {
  return messages.filter(
    ({ id, direction, reply_key, if_latest }) =>
      direction === "out" &&
      id > inbound.id &&
      (!reply_key || !event || reply_key >= event) &&
      (!if_latest || if_latest >= inbound.id),
  );
}

/** A scheduled message may be about anything, unless it names the inbound one or came as its webhook's reply. */
function isReminder({ send_at, created_at, reply_key, if_latest, reply_to }: MessageRow, inbound: MessageRow): boolean {
  return Boolean(send_at && send_at > created_at) && !reply_key && !if_latest && reply_to !== inbound.id;
}

/** Whether a message that went out answers the contact, rather than being a notice, an aside or a hand-off. */
function isAnswer(message: MessageRow, inbound: MessageRow, evidence: Evidence): boolean {
  const { id, author, content, then_control, turn_id, reply_key, if_latest, reply_to } = message;
  if (content.type === "reaction" || isReminder(message, inbound)) return false;
  if (author === "human") return true;
  if (then_control === "human") return false;
  if (turn_id) return evidence.turns.some((turn) => turn.answer?.includes(id) && turn.messages.includes(inbound.id));
  if (author === "system") return false;
  return !claimsTurns(evidence) || Boolean(reply_key || if_latest || reply_to === inbound.id);
}

export const repliesTo = (inbound: MessageRow, evidence: Evidence) =>
  sentSince(inbound, evidence).filter((message) => isAnswer(message, inbound, evidence));

/** What has left since the inbound message without answering it, reminders aside. */
export const asidesSince = (inbound: MessageRow, evidence: Evidence) =>
  sentSince(inbound, evidence).filter(
    (it) => hasLeft(it) && !isReminder(it, inbound) && !isAnswer(it, inbound, evidence),
  );

export const remindersSince = (inbound: MessageRow, evidence: Evidence) =>
  sentSince(inbound, evidence).filter((message) => isReminder(message, inbound));

export interface Setback extends Verdict {
  at: number;
  cause: string;
}

/** Every reply since the inbound message that was turned away or failed, newest first. */
export function setbacksSince(inbound: MessageRow, evidence: Evidence): Setback[] {
  const turnedAway = (at: number, reason: Reason, what: string): Setback => {
    const invalid = ["invalid_request", "unsupported_content"].includes(reason.type);
    const hint = `${what} was ${invalid ? "invalid" : "refused"}. ${explain(reason)}`;
    return { at, cause: codeOf(reason), code: invalid ? "reply_invalid" : "refused", hint };
  };
  return [
    ...evidence.notes.flatMap((note) =>
      note.kind === "refusal" && note.at >= inbound.created_at ? [turnedAway(+note.at, note.detail, "The reply")] : [],
    ),
    ...evidence.deliveries.flatMap(({ event_id, endpoint_id, error, attempts }) => {
      const at = Date.parse(attempts.at(-1)?.at ?? iso(inbound.created_at));
      // No rule turned that one away, and `judgeHearing` tells of it.
      return error && error.channel_code !== "set_aside" && event_id === evidence.event
        ? [turnedAway(at, error, `The reply of endpoint ${endpoint_id}`)]
        : [];
    }),
    ...repliesTo(inbound, evidence).flatMap(({ id, status, error, updated_at }): Setback[] => {
      if (status !== "failed" || !error) return [];
      const hint = `The reply ${id} failed. ${explain(error)}`;
      return [{ at: +updated_at, cause: codeOf(error), code: failureCode(error), hint }];
    }),
  ].sort((a, b) => b.at - a.at);
}

export const isScheduled = ({ send_at }: MessageRow, now: number) => Boolean(send_at && +send_at > now);

/** Why a message has not left yet. */
export function whyQueued(message: MessageRow, evidence: Evidence): string {
  const { now, sender, roles, notes, sending, messages, setAside } = evidence;
  const reply = `The reply ${message.id}`;
  if (message.send_at && isScheduled(message, now))
    return `${reply} is scheduled for ${iso(message.send_at)}. To move it, send \`send_at\` to \`PATCH /v1/messages/${message.id}\`.`;
  if (setAside.includes(message.id))
    return `${reply} is set aside, because the service met a fault each time it tried. Ask the operator to retry it; do not send it again.`;
  if (sender.status !== "active") {
    const remedy = sender.app_id ? "Connect it again with working credentials" : "Ask the operator to restore it";
    return `${reply} waits because sender ${sender.id} is ${sender.status}. ${remedy}, and the reply goes out.`;
  }
  if (!roles.includes("gate")) return `${reply} waits because no gate is running. Ask the operator to start one.`;
  if (sender.paused_until && +sender.paused_until > now)
    return `${reply} waits because the channel asked this sender to pause until ${iso(sender.paused_until)}. It goes out then; do not send it again.`;

  const head = messages.find(({ id }) => id === sending) ?? message;
  const waits = head.id === message.id ? `${reply} is queued` : `${reply} is queued behind ${head.id}`;
  if (head.doubted_at) return `${waits}: the channel's answer was lost, and the service is looking for proof of it.`;
  const trouble = notes.find((note) => note.kind === "trouble");
  if (trouble && +trouble.at >= queuedSince(head))
    return `${waits}. At ${iso(trouble.at)} the channel did not take it: ${sentence(trouble.detail.reason)} It is tried again for up to 72 hours; do not send it again.`;
  return `${waits}, and leaves as soon as the sender's rate and the channel allow.`;
}
