import { errors } from "@switchboard/shared/contract/errors";
import { SECOND } from "@switchboard/shared/contract/limits";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import type { Step } from "@switchboard/shared/lanes/handler";
import { append } from "@switchboard/shared/log/append";
import type { MessageRow } from "@switchboard/shared/store/messages";
import { transact } from "@switchboard/shared/store/transaction";
import { lookUp } from "../intake/lookup.ts";
import { about } from "../route.ts";
import { appStatus } from "../rules/app-status.ts";
import { newContacts } from "../rules/new-contacts.ts";
import { replyOnly } from "../rules/reach.ts";
import { throttled } from "../rules/throttled.ts";
import type { MessageJob } from "../sending/load.ts";
import type { SendResult } from "../sending/record.ts";
import type { Gate } from "../services.ts";
import { recordStart } from "../starts/budgets.ts";
import { standingOf } from "./latest.ts";

// A split message that has begun to leave is finished: half a text would read as the whole.
const hasBegun = ({ parts }: MessageRow) => (parts?.ids.length ?? 0) > 0;

const expiryOf = (message: MessageRow) => (hasBegun(message) ? undefined : message.expires_at?.getTime());

export function expired({ message, route }: MessageJob, now: number): ServiceError | undefined {
  return (expiryOf(message) ?? Number.POSITIVE_INFINITY) <= now ? errors.expired(about(route)) : undefined;
}

/** Brings a wait forward, so that a message fails when it expires and not when its sender is back. */
export function untilExpiry({ message }: MessageJob, step: Step<SendResult>): Step<SendResult> {
  const expiry = expiryOf(message);
  return expiry && step.retryAt && !step.inDoubt ? { ...step, retryAt: Math.min(step.retryAt, expiry) } : step;
}

/** The last look before the channel call. Gives what to do instead of it, if anything. */
export async function lastLook(gate: Gate, job: MessageJob): Promise<Step<SendResult> | undefined> {
  const { sql, clock } = gate.runtime;
  const { message, route } = job;
  if (hasBegun(message)) return undefined;
  try {
    const barred = message.send_at && (await judgeDue(gate, job));
    const standing = message.if_latest && (await standingOf(sql, route, message.if_latest));
    const stale = standing === "superseded" ? errors.superseded(about(route)) : undefined;
    const breach = barred ?? stale ?? expired(job, clock.now());
    if (breach) return { outcome: { job, refusal: breach.refusal } };
    return standing === "unsettled" ? { retryAt: clock.now() + SECOND / 2 } : undefined;
  } catch (error) {
    // No call was made, so this must not leave the message in doubt.
    gate.warn(error);
    return { retryAt: clock.now() + SECOND };
  }
}

/** The rules that other messages met a moment ago at intake. Without the budgets, weeks of starts could leave at once. */
function judgeDue({ runtime, channels }: Gate, { message, route }: MessageJob): Promise<ServiceError | undefined> {
  return transact(runtime, async (tx) => {
    const [situation] = await lookUp(tx, channels, [{ scope: route, to: { conversation: route.id } }]);
    if (!situation || situation instanceof ServiceError) return situation;
    const breach = appStatus(situation) ?? replyOnly(situation) ?? throttled(situation) ?? newContacts(situation);
    if (breach || !situation.start || situation.start.counted) return breach;
    await append(tx, await recordStart(tx, channels, situation, message));
    return undefined;
  });
}
