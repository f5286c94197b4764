import type { MessageRow } from "@switchboard/core/messages/messages";
import type { Delivery, Endpoint, Evidence } from "@switchboard/core/trace/evidence";
import type { Reason } from "@switchboard/core/trace/notes";
import type { TraceStep } from "@switchboard/shared/contract/trace";
import { iso } from "@switchboard/shared/runtime/clock";
import { codeOf } from "../http/refusals.ts";
import { failureCode, hasLeft } from "./replies.ts";
import { stepsOfTurn } from "./turns.ts";
import { nameEndpoint, outcomeOf, sentence, wasTaken } from "./wording.ts";

const MAX_STEPS = 50;
const ATTEMPTS_PER_DELIVERY = 5;

const refusal = (at: string, reason: Reason): TraceStep => ({
  at,
  type: "refusal",
  ok: false,
  summary: `A reply was refused. ${sentence(reason.message)}`,
  code: codeOf(reason),
});

const optOut = (at: Date): TraceStep => ({
  at: iso(at),
  type: "inbound",
  ok: true,
  summary: "The contact opted out, and now gets only direct answers.",
  code: "opted_out",
});

function ofMessage(row: MessageRow): TraceStep[] {
  const { id: message, status, error, content } = row;
  const made = { at: iso(row.created_at), ok: true, message };
  if (row.direction === "in") return [{ ...made, type: "inbound", summary: `The contact wrote (${content.type}).` }];

  const due = row.send_at ? ` for ${iso(row.send_at)}` : "";
  const steps: TraceStep[] = [{ ...made, type: "outbound", summary: `A message was queued${due} (${content.type}).` }];
  const ended = { at: iso(row.updated_at), message };
  if (hasLeft(row)) steps.push({ ...ended, type: "channel_answer", ok: true, summary: `The message was ${status}.` });
  else if (status === "unsent")
    steps.push({ ...ended, type: "outbound", ok: true, summary: "The message was unsent." });
  else if (error) {
    const type = failureCode(error) === "channel_failed" ? "channel_answer" : "refusal";
    steps.push({
      ...refusal(ended.at, error),
      message,
      type,
      summary: `The message failed. ${sentence(error.message)}`,
    });
  }
  return steps;
}

function ofDelivery({ id, endpoint_id, attempts, error }: Delivery, endpoints: Endpoint[]): TraceStep[] {
  const endpoint = endpoints.find((it) => it.id === endpoint_id);
  const ids = { webhook_delivery: id, webhook_endpoint: endpoint_id };
  const steps = attempts.slice(-ATTEMPTS_PER_DELIVERY).map(
    (attempt): TraceStep => ({
      at: attempt.at,
      type: "webhook_attempt",
      ok: wasTaken(attempt),
      summary: sentence(`Posted to ${endpoint ? nameEndpoint(endpoint) : endpoint_id}: ${outcomeOf(attempt)}`),
      ...ids,
    }),
  );
  const last = attempts.at(-1);
  if (error && last) steps.push({ ...refusal(iso(Date.parse(last.at) + last.duration_ms), error), ...ids });
  return steps;
}

/** The latest steps, oldest first. The last inbound message is always among them. */
export function listSteps(evidence: Evidence): TraceStep[] {
  const { inbound, messages, deliveries, endpoints, notes, turns, optedOutAt, now } = evidence;
  const others = [
    ...(optedOutAt ? [optOut(optedOutAt)] : []),
    ...turns.flatMap((turn) => stepsOfTurn(turn, now)),
    ...deliveries.flatMap((delivery) => ofDelivery(delivery, endpoints)),
    ...messages.filter(({ id }) => id !== inbound?.id).flatMap(ofMessage),
    ...notes.flatMap((note): TraceStep[] => {
      const at = iso(note.at);
      if (note.kind === "refusal") return [refusal(at, note.detail)];
      if (note.kind === "poll") return [];
      const summary = sentence(`The channel did not take a message: ${note.detail.reason}`);
      return [{ at, type: "channel_answer", ok: false, summary }];
    }),
  ];
  const byTime = (a: TraceStep, b: TraceStep) => Date.parse(a.at) - Date.parse(b.at);
  return [...(inbound ? ofMessage(inbound) : []), ...others.sort(byTime).slice(1 - MAX_STEPS)].sort(byTime);
}
