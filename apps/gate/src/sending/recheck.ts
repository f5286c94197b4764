// What was true on admission must still be true at the call.
import { errors } from "@switchboard/shared/contract/errors";
import { HOUR, SECOND } from "@switchboard/shared/contract/limits";
import type { Part } from "@switchboard/shared/contract/plan";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Step } from "@switchboard/shared/lanes/handler";
import { append } from "@switchboard/shared/log/append";
import { type MessageRow, queuedSince } from "@switchboard/shared/store/messages";
import { transact } from "@switchboard/shared/store/transaction";
import { partsOf, planPastWindow } from "../content/plan.ts";
import { readReferences } from "../content/prepare.ts";
import { lookUp } from "../intake/lookup.ts";
import { about } from "../route.ts";
import type { Outgoing } from "../rules/rule.ts";
import { control, expiry, firstBreach } from "../rules/rules.ts";
import type { Gate } from "../services.ts";
import { recordStart } from "../starts/budgets.ts";
import { standingOf } from "../timing/latest.ts";
import { MAX_QUEUED_MS, type MessageJob } from "./load.ts";
import type { SendResult } from "./record.ts";

type Instead = Step<SendResult>;

/** Resuming an app or restoring a sender wakes its lanes. This is for one that never comes back: its messages must still end. */
const PARKED_MS = HOUR;

export const partsSent = ({ parts }: MessageRow) => parts?.ids.length ?? 0;

// A split message that has begun to leave is finished: half a text would read as the whole.
const expiryOf = (message: MessageRow) => (partsSent(message) > 0 ? undefined : message.expires_at);

const fail = (job: MessageJob, { refusal }: ServiceError): Instead => ({ outcome: { job, refusal } });

function outgoing(message: MessageRow, parts: Part[]): Outgoing {
  const { author, answers_at } = message;
  return { moment: "call", author, answers_at, expires_at: expiryOf(message), parts: parts.slice(partsSent(message)) };
}

/** Applies the rules to a queued message. Gives what to do instead of calling the channel, if anything. */
export function recheck(gate: Gate, job: MessageJob): Instead | Promise<Instead> | undefined {
  const { message, route, sender } = job;
  if (message.withdrawn) return {};
  const channel = gate.channels.get(sender.channel);
  const facts = { route, sender, now: gate.runtime.clock.now(), traits: channel.traits };
  const leaving = outgoing(message, partsOf(message, channel));
  const isOverdue = facts.now - queuedSince(message) > MAX_QUEUED_MS;
  const late = expiry(facts, leaving) ?? (isOverdue ? errors.queuedTooLong() : undefined);
  if (late) return fail(job, late);
  const breach = firstBreach(facts, leaving);
  if (!breach) return undefined;

  // A suspension or a stopped sender can be mended, so what is in the queue waits.
  const waits = route.app_status === "active" ? sender.status !== "active" : route.app_status === "suspended";
  if (!waits) return refuse(gate, job, breach);
  const silenced = control(job, message);
  return silenced ? fail(job, silenced) : { retryAt: facts.now + PARKED_MS };
}

/** Fails a message, unless its window has closed and it has a template to send instead. */
export async function refuse(gate: Gate, job: MessageJob, breach: ServiceError): Promise<Instead> {
  const { sql, clock } = gate.runtime;
  const { message, route, sender } = job;
  const { fallback } = message;
  if (breach.refusal.channel_code !== "window_closed" || !fallback || partsSent(message) > 0) return fail(job, breach);
  const send = { content: { type: "text" as const, text: "" }, fallback };
  const references = await readReferences({ sql, now: clock.now() }, [{ scope: route, sends: [send] }]);
  const setting = {
    channel: gate.channels.get(route.channel),
    route,
    state: sender.state,
    references,
    parsed: new Map(),
  };
  const plan = planPastWindow(message.id, send, setting);
  return plan instanceof ServiceError ? fail(job, plan) : { outcome: { job, replanned: plan }, more: true };
}

/** The checks that need a query, and so are made only when the call is next. */
export async function lastLook(gate: Gate, job: MessageJob): Promise<Instead | undefined> {
  const { sql, clock } = gate.runtime;
  const { message, route } = job;
  if (partsSent(message) > 0) return undefined;
  const barred = message.send_at && route.livemode && !route.has_written && (await judgeStart(gate, job));
  if (barred) return fail(job, barred);
  const standing = message.if_latest && (await standingOf(sql, route, message.if_latest));
  if (standing === "superseded") return fail(job, errors.superseded(about(route)));
  return standing === "unsettled" ? { retryAt: clock.now() + SECOND / 2 } : undefined;
}

/** A scheduled start meets the budgets again when it is due. Without that, weeks of starts could leave at once. */
function judgeStart({ runtime, channels }: Gate, { message, route }: MessageJob): Promise<ServiceError | undefined> {
  return transact(runtime, async (tx) => {
    const [situation] = await lookUp(tx, channels, [{ scope: route, to: { conversation: route.id } }]);
    if (!situation || situation instanceof ServiceError) return situation;
    const breach = firstBreach(situation, outgoing(message, partsOf(message, channels.get(route.channel))));
    if (breach || !situation.start || situation.start.counted) return breach;
    await append(tx, await recordStart(tx, channels, situation, message));
    return undefined;
  });
}

/** Brings a wait forward, so that a message fails when it expires and not when its sender is back. */
export function untilExpiry({ message }: MessageJob, step: Instead): Instead {
  const expiresAt = expiryOf(message)?.getTime();
  return expiresAt && step.retryAt && !step.inDoubt ? { ...step, retryAt: Math.min(step.retryAt, expiresAt) } : step;
}
