// What was true on admission must still be true at the call.

import { isCancelled } from "@switchboard/core/broadcasts/broadcasts";
import { about } from "@switchboard/core/conversations/facts";
import type { Step } from "@switchboard/core/lanes/handler";
import { type MessageRow, queuedSince } from "@switchboard/core/messages/messages";
import { MAX_QUEUED_MS } from "@switchboard/core/messages/queue";
import { publish } from "@switchboard/core/webhooks/publish";
import { errors } from "@switchboard/shared/contract/errors";
import { HOUR, SECOND } from "@switchboard/shared/contract/limits";
import type { Part } from "@switchboard/shared/contract/plan";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { transact } from "@switchboard/shared/runtime/transaction";
import { recordStart } from "../context/budgets.ts";
import { loadContexts } from "../context/lookup.ts";
import { partsOf, planPastWindow } from "../planning/plan.ts";
import { readReferences } from "../planning/references.ts";
import type { Outgoing } from "../rules/rule.ts";
import { control, expiry, firstBreach } from "../rules/rules.ts";
import type { Gate } from "../services.ts";
import type { MessageJob } from "./jobs.ts";
import type { SendResult } from "./record.ts";

type Instead = Step<SendResult>;

/** Resuming an app or restoring a sender wakes its lanes. This is for one that never comes back: its messages must still end. */
const PARKED_MS = HOUR;

export const partsSent = ({ parts }: MessageRow) => parts?.ids.length ?? 0;

// Once one part is sent, the rest go whatever the expiry: half a text would read as the whole.
const expiryOf = (message: MessageRow) => (partsSent(message) > 0 ? undefined : message.expires_at);

const fail = (job: MessageJob, { refusal }: ServiceError): Instead => ({ outcome: { job, refusal } });

function outgoing(message: MessageRow, parts: Part[]): Outgoing {
  const { author, answers_at } = message;
  return {
    moment: "call",
    author,
    answers_at,
    expires_at: expiryOf(message),
    parts: parts.slice(partsSent(message)),
  };
}

/** Applies the rules to a queued message. Gives what to do instead of calling the channel, if anything. */
export function recheck(gate: Gate, job: MessageJob): Instead | Promise<Instead> | undefined {
  const { message, conversation, sender } = job;
  if (message.withdrawn) return {};
  const channel = gate.channels.get(sender.channel);
  const facts = { conversation, sender, now: gate.runtime.clock.now(), traits: channel.traits };
  const leaving = outgoing(message, partsOf(message, channel));
  const isOverdue = facts.now - queuedSince(message) > MAX_QUEUED_MS;
  const late = expiry(facts, leaving) ?? (isOverdue ? errors.queuedTooLong() : undefined);
  if (late) return fail(job, late);
  const breach = firstBreach(facts, leaving);
  if (!breach) return undefined;

  // A suspension or a stopped sender can be mended, so what is in the queue waits.
  const waits =
    conversation.app_status === "active" ? sender.status !== "active" : conversation.app_status === "suspended";
  if (!waits) return refuse(gate, job, breach);
  const silenced = control(job, message);
  return silenced ? fail(job, silenced) : { retryAt: facts.now + PARKED_MS };
}

/** Fails a message, unless its window has closed and it has a template to send instead. */
export async function refuse(gate: Gate, job: MessageJob, breach: ServiceError): Promise<Instead> {
  const { sql, clock } = gate.runtime;
  const { message, conversation, sender } = job;
  const { fallback } = message;
  if (breach.refusal.channel_code !== "window_closed" || !fallback || partsSent(message) > 0) return fail(job, breach);
  const send = { content: { type: "text" as const, text: "" }, fallback };
  const references = await readReferences({ sql, now: clock.now() }, [{ scope: conversation, sends: [send] }]);
  const planContext = {
    channel: gate.channels.get(conversation.channel),
    conversation,
    state: sender.state,
    references,
    parsed: new Map(),
  };
  const plan = planPastWindow(message.id, send, planContext);
  return plan instanceof ServiceError ? fail(job, plan) : { outcome: { job, replanned: plan }, more: true };
}

/** The checks that need a query, and so are made only when the call is next. */
export async function finalChecks(gate: Gate, job: MessageJob): Promise<Instead | undefined> {
  const { sql, clock } = gate.runtime;
  const { message, conversation } = job;
  if (partsSent(message) > 0) return undefined;
  if (message.broadcast_id && (await isCancelled(sql, message.broadcast_id)))
    return fail(job, errors.broadcastCancelled());
  const barred = message.send_at && conversation.livemode && !conversation.has_written && (await judgeStart(gate, job));
  if (barred) return fail(job, barred);
  const { freshness } = message.if_latest ? await gate.readFreshness({ conversation, message: message.if_latest }) : {};
  if (freshness === "superseded") return fail(job, errors.superseded(about(conversation)));
  return freshness === "unsettled" ? { retryAt: clock.now() + SECOND / 2 } : undefined;
}

/** A scheduled start meets the budgets again when it is due. Without that, weeks of starts could leave at once. */
function judgeStart(
  { runtime, channels }: Gate,
  { message, conversation }: MessageJob,
): Promise<ServiceError | undefined> {
  return transact(runtime, async (tx) => {
    const [context] = await loadContexts(tx, channels, [
      { scope: conversation, to: { conversation: conversation.id } },
    ]);
    if (!context || context instanceof ServiceError) return context;
    const breach = firstBreach(context, outgoing(message, partsOf(message, channels.get(conversation.channel))));
    if (breach || !context.start || context.start.counted) return breach;
    publish(tx, await recordStart(tx, channels, context, message));
    return undefined;
  });
}

/** Brings a wait forward, so that a message fails when it expires and not when its sender is back. */
export function untilExpiry({ message }: MessageJob, step: Instead): Instead {
  const expiresAt = expiryOf(message)?.getTime();
  return expiresAt && step.retryAt && !step.inDoubt ? { ...step, retryAt: Math.min(step.retryAt, expiresAt) } : step;
}
