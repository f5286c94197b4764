import type { Evidence } from "@switchboard/core/trace/evidence";
import { isHeld, MAX_ATTEMPTS, statusAt, type TurnRow } from "@switchboard/core/turns/rows";
import { DAY } from "@switchboard/shared/contract/limits";
import type { TraceStep, Verdict } from "@switchboard/shared/contract/trace";
import { iso } from "@switchboard/shared/runtime/clock";
import { sentence } from "./wording.ts";

const silent = (hint: string): Verdict => ({ code: "agent_silent", hint });

/** The latest turn, if the contact's last message is in it. */
function turnOfMessage({ turns, inbound }: Evidence): TurnRow | undefined {
  const latest = turns.at(-1);
  return inbound && latest?.messages.includes(inbound.id) ? latest : undefined;
}

/** Whether the app's agent works by claiming, so that only a turn's answer counts. */
export function claimsTurns(evidence: Evidence): boolean {
  const { lastClaim, listener, now } = evidence;
  // An app that has read its messages some other way for a day has given claiming up.
  const isCurrent = lastClaim && (lastClaim === listener || now - +lastClaim.until < DAY);
  return isCurrent || turnOfMessage(evidence)?.endpoint_id === null;
}

/** Whether a refusal no longer explains anything, because a hand-back, a newer turn or an answer has followed it. */
export function isOutdated({ at, cause }: { at: number; cause: string }, evidence: Evidence): boolean {
  const turn = evidence.turns.at(-1);
  if (!turn || !claimsTurns(evidence)) return false;
  const movedAt = (turn.status === "answered" && turn.ended_at) || turn.created_at;
  return cause === "human_in_control" || +movedAt > at;
}

const whyFailed = ({ error }: TurnRow) =>
  error ? `Its holder reported: ${sentence(error)}` : "Its lease ran out with no answer.";

export function judgeFailedTurn(evidence: Evidence): Verdict | undefined {
  const turn = turnOfMessage(evidence);
  if (!turn || statusAt(turn, evidence.now) !== "failed") return undefined;
  const hint = `Turn ${turn.id} failed on attempt ${turn.attempt}. ${whyFailed(turn)} The messages join the contact's next turn. To try again now, take the conversation over and hand it back.`;
  return { code: "turn_failed", hint };
}

/** With no reply to go by, for an app that claims: where the message stands. */
export function judgeClaims(evidence: Evidence): Verdict {
  const { turns, now, lastClaim, availableAt } = evidence;
  const [turn, holder] = [turnOfMessage(evidence), turns.find((it) => isHeld(it, now))];
  if (holder) {
    const until = iso(holder.expires_at);
    return silent(
      holder === turn
        ? `Turn ${holder.id} is open (attempt ${holder.attempt} of ${MAX_ATTEMPTS}). Its holder has until ${until} to call \`POST /v1/turns/${holder.id}/answer\`, or the messages are handed out again.`
        : `Turn ${holder.id} began before this message. The next turn begins when its holder answers or releases it, and by ${until} at the latest.`,
    );
  }
  if (turn?.status === "answered") return silent(`The agent ended turn ${turn.id} without a reply to this message.`);
  const hasFailed = turn && (turn.error || statusAt(turn, now) === "expired");
  const before = hasFailed ? `Attempt ${turn.attempt} failed. ${whyFailed(turn)} ` : "";
  if (availableAt && +availableAt > now)
    return silent(`${before}The message waits until ${iso(availableAt)} for a turn.`);
  if (lastClaim && +lastClaim.until >= now)
    return silent(
      `${before}The app is claiming turns (last at ${iso(lastClaim.at)}). The message gets one when the merge window ends and a claim is free.`,
    );
  const seen = lastClaim ? ` The last claim was at ${iso(lastClaim.at)}.` : "";
  const hint = `${before}Nobody is claiming turns, so the message waits.${seen} Start the agent, which calls \`POST /v1/turns/claim\`.`;
  return { code: "nobody_listening", hint };
}

const ENDINGS = {
  answered: "was answered",
  superseded: "was superseded by a newer message",
  taken_over: "was taken over by staff",
  released: "was given back",
  expired: "ran out of time",
  failed: "failed",
};

/** A step quotes nobody, so a turn's `error` is left to the verdict. */
export function stepsOfTurn(turn: TurnRow, now: number): TraceStep[] {
  const about = { type: "turn", turn: turn.id } as const;
  const how = turn.endpoint_id ? "pushed to a webhook" : "claimed";
  const opened = {
    ...about,
    at: iso(turn.created_at),
    ok: true,
    summary: `A turn was ${how} (attempt ${turn.attempt}).`,
  };
  const status = statusAt(turn, now);
  const endedAt = turn.ended_at ?? (+turn.expires_at <= now ? turn.expires_at : undefined);
  if (status === "open" || !endedAt) return [opened];
  const ok = turn.error === null && status !== "expired" && status !== "failed";
  const ending = status === "released" && !ok ? "was given back with an error" : ENDINGS[status];
  return [opened, { ...about, at: iso(endedAt), ok, summary: `The turn ${ending}.`, code: status }];
}
