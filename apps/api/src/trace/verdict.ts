import type { Evidence } from "@switchboard/core/trace/evidence";
import type { Verdict } from "@switchboard/shared/contract/trace";
import { iso } from "@switchboard/shared/runtime/clock";
import { judgeHearing } from "./hearing.ts";
import { asidesSince, hasLeft, isScheduled, remindersSince, repliesTo, setbacksSince, whyQueued } from "./replies.ts";
import { claimsTurns, isOutdated, judgeFailedTurn } from "./turns.ts";
import { sentence } from "./wording.ts";

/** Why something that the contact wrote may not have arrived. */
function inboundTrouble({ sender, roles, downloading }: Evidence): string | undefined {
  if (sender.status !== "active") return `Sender ${sender.id} is ${sender.status}, so new messages may not arrive.`;
  if (sender.problem) return `Sender ${sender.id} cannot read new messages: ${sentence(sender.problem.message)}`;
  if (!roles.includes("poller")) return "No poller is running, so new messages do not arrive.";
  return downloading ? "A new message waits for its file to be downloaded." : undefined;
}

const join = (...parts: (string | undefined)[]) => parts.filter(Boolean).join(" ");

/** Goes backwards from the contact's phone, and names the furthest point that an answer reached. */
export function judge(evidence: Evidence): Verdict {
  const { inbound, conversation, now } = evidence;
  if (!inbound) {
    const hint = "No message of this contact is stored: they have not written here, or it has passed retention.";
    return { code: "no_inbound", hint: join(hint, inboundTrouble(evidence)) };
  }
  const replies = repliesTo(inbound, evidence);
  const setbacks = setbacksSince(inbound, evidence);
  const isHuman = conversation.control === "human";
  // A late answer was to an earlier message or turn, and a refused agent is how a hand-off should work.
  const expected = ["superseded", claimsTurns(evidence) && "turn_ended", isHuman && "human_in_control"];
  const setback = setbacks.find((it) => !expected.includes(it.cause) && !isOutdated(it, evidence));

  // As in the dashboard's queue, a conversation that is with staff waits for one of them.
  const answer = replies.findLast((reply) => hasLeft(reply) && (!isHuman || reply.author === "human"));
  if (answer) {
    const later =
      setback && setback.at > +answer.created_at ? `Another did not get through. ${setback.hint}` : undefined;
    const hint = `The reply ${answer.id} was ${answer.status} at ${iso(answer.updated_at)}.`;
    return { code: "answered", hint: join(hint, later, inboundTrouble(evidence)) };
  }

  const queued = replies.filter(({ status }) => status === "queued");
  const due = queued.find((message) => !isScheduled(message, now));
  if (due) return { code: "queued", hint: whyQueued(due, evidence) };
  if (isHuman) {
    const hint = `A person has control and has not answered. Reply with \`author: "human"\`, or hand back: send \`{"control": "agent"}\` to \`PATCH /v1/conversations/${conversation.id}\`.`;
    return { code: "human_in_control", hint: join(hint, setback?.hint) };
  }
  const failed = judgeFailedTurn(evidence);
  if (failed) return { code: failed.code, hint: join(failed.hint, setback?.hint) };
  if (setback) return { code: setback.code, hint: setback.hint };

  const { code, hint } = judgeHearing(inbound, evidence);
  if (queued[0] && code !== "webhook_failing") return { code: "queued", hint: whyQueued(queued[0], evidence) };
  const superseded =
    setbacks.some(({ cause }) => cause === "superseded") ||
    evidence.messages.some(
      ({ error, updated_at }) => error?.channel_code === "superseded" && updated_at >= inbound.created_at,
    );
  const unsent = replies.find(({ status }) => status === "unsent");
  const reminder = remindersSince(inbound, evidence).findLast(({ status }) => status !== "unsent");
  const aside = asidesSince(inbound, evidence).at(-1);
  const dropped = join(
    aside && `The message ${aside.id} has left, but a notice, an aside, a hand-off or a reaction is no answer.`,
    superseded ? "An answer to an earlier message was dropped as superseded; this one needs its own." : undefined,
    unsent && `The reply ${unsent.id} was unsent.`,
    reminder &&
      `The scheduled message ${reminder.id} is not taken for the reply, since no \`if_latest\` or \`reply_to\` ties it to this one.`,
  );
  return { code, hint: join(dropped, hint) };
}
