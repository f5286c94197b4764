import type { Readable } from "node:stream";
import type { SendOutcome, Trouble } from "@switchboard/channels/channel";
import { errors } from "@switchboard/shared/contract/errors";
import { SECOND } from "@switchboard/shared/contract/limits";
import type { Part } from "@switchboard/shared/contract/plan";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { findFiles, MissingFileError } from "@switchboard/shared/files/files";
import type { Head } from "@switchboard/shared/lanes/claim";
import type { Holds, Step } from "@switchboard/shared/lanes/handler";
import { iso } from "@switchboard/shared/runtime/clock";
import { type MessageRow, queuedSince } from "@switchboard/shared/store/messages";
import { refOf } from "@switchboard/shared/store/receipts";
import type { SenderRow } from "@switchboard/shared/store/senders";
import { partsOf } from "../content/plan.ts";
import { gateMetrics } from "../metrics.ts";
import type { Priority } from "../pacer.ts";
import { chatOf } from "../route.ts";
import type { Gate } from "../services.ts";
import { type Item, loadJobs, type MessageJob } from "./load.ts";
import { createProbes } from "./probes.ts";
import { resolveDoubt } from "./proof.ts";
import { lastLook, partsSent, recheck, refuse } from "./recheck.ts";
import type { SendResult } from "./record.ts";
import { heedTrouble, paused } from "./trouble.ts";

type Next = Step<SendResult>;

/** If getting ready for a call takes longer than this, the rules are applied again to what is stored then. */
const FRESH_MS = 25;
/** For this long after the scheduler has paced a message, its first call need not be paced again. */
const PACED_MS = 2 * SECOND;

const priorityOf = ({ send_at, answers_at }: MessageRow): Priority =>
  send_at ? "scheduled" : answers_at ? "answer" : "other";

/**
 * Sends the first part of a message that has not gone. Each is recorded before the next, so a retry resumes where it
 * stopped. It throws only while no call has begun, so a fault of ours puts nothing in doubt.
 */
export function createDeliverer(gate: Gate) {
  const { runtime, channels, files, pacer, warn } = gate;
  const { sql, clock, vault, log } = runtime;
  const metrics = gateMetrics(runtime);
  const probes = createProbes(gate);

  /** A gate that missed a change of SECRET_KEY leaves its messages queued, for one that did not. */
  function lockedOut({ credentials }: SenderRow) {
    try {
      vault.open(credentials);
      return undefined;
    } catch (error) {
      warn(error);
      return { retryAt: clock.now() + SECOND };
    }
  }

  function nextPart({ message, sender }: MessageJob): Part {
    const part = partsOf(message, channels.get(sender.channel))[partsSent(message)];
    if (!part) throw new Error(`${message.id} is queued with no part left`);
    return part;
  }

  function pace({ message, sender, route }: MessageJob, { lane, item }: Head<Item>, signal: AbortSignal) {
    const pacedAt = ("pacedAt" in item && partsSent(message) === 0 && item.pacedAt) || 0;
    const isPaced = clock.now() - pacedAt < PACED_MS;
    return pacer.pace(
      { sender, recipient: route.recipient, line: lane.target, priority: priorityOf(message), isPaced },
      signal,
    );
  }

  async function openFile(job: MessageJob, id: NonNullable<Part["file"]>["id"]): Promise<Readable | Next> {
    try {
      const [file] = await findFiles(sql, [id], clock.now());
      if (file) return await files.open(id);
    } catch (error) {
      if (!(error instanceof MissingFileError)) {
        warn(error);
        return postpone(job, { kind: "unavailable", reason: "The file cannot be read" });
      }
    }
    return { outcome: { job, refusal: errors.fileGone().refusal } };
  }

  function postpone({ message, sender, route }: MessageJob, trouble: Trouble) {
    const reason = trouble.reason?.slice(0, 300).toWellFormed() ?? "its credentials were refused";
    gate.notes.add(message, message.conversation_id, { kind: "trouble", code: "", detail: { reason } });
    return heedTrouble(gate, sender, trouble, queuedSince(message), route.recipient);
  }

  function noteBlock({ route }: MessageJob) {
    return sql`
      update conversations set opted_in = false, blocked_at = coalesce(blocked_at, ${iso(clock.now())})
      where id = ${route.id}`.catch(warn);
  }

  function settleDoubt(job: MessageJob, signal: AbortSignal, holds: Holds): Promise<Next> {
    return resolveDoubt(gate, job, () => chatOf(runtime, job.sender, job.route, holds), signal);
  }

  async function call(job: MessageJob, part: Part, bytes: Readable | undefined, signal: AbortSignal, holds: Holds) {
    const { message, sender, route } = job;
    let hasBegun = false;
    const chat = chatOf(runtime, sender, route, () => {
      hasBegun = true;
      return holds();
    });
    const sent = partsSent(message);
    const outbound = { part, bytes, ref: refOf(message.id, sent), replyTo: (sent === 0 && job.quoted) || undefined };
    const startedAt = performance.now();
    const outcome = await channels
      .get(sender.channel)
      .send(chat, outbound, signal)
      .catch((error): SendOutcome => {
        if (!hasBegun) throw error;
        log.error({ err: error, message: message.id }, "A call to the channel met an unexpected fault");
        return { kind: "unknown", reason: "an unexpected fault" };
      });
    metrics.called(sender, message, outcome, startedAt);
    return outcome;
  }

  async function follow(
    job: MessageJob,
    outcome: SendOutcome,
    leftAt: number,
    signal: AbortSignal,
    holds: Holds,
  ): Promise<Next> {
    const { message, sender } = job;
    switch (outcome.kind) {
      case "accepted": {
        const { channelMessageId, alias } = outcome;
        const more = partsSent(message) + 1 < (message.parts?.total ?? 1);
        return { outcome: { job, channelMessageId, alias, leftAt }, more };
      }
      case "refused": {
        const { refusal, throttle } = outcome;
        if (refusal.channel_code === "window_closed") return refuse(gate, job, new ServiceError(refusal));
        if (refusal.channel_code === "contact_blocked") await noteBlock(job);
        return { outcome: { job, refusal, throttle } };
      }
      case "unknown":
        probes.doubt(sender);
        log.warn(
          { message: message.id, request_id: message.request_id, reason: outcome.reason },
          "A send's outcome is unknown",
        );
        return settleDoubt(job, signal, holds).catch(
          (error) => warn(error) ?? { retryAt: clock.now() + SECOND, inDoubt: true },
        );
      default:
        return postpone(job, outcome);
    }
  }

  return async (loaded: MessageJob, head: Head<Item>, signal: AbortSignal, holds: Holds): Promise<Next> => {
    if (head.interrupted) return settleDoubt(loaded, signal, holds);
    const { sender } = loaded;
    const judgedAt = performance.now();
    const held =
      recheck(gate, loaded) ?? paused(sender, clock.now()) ?? lockedOut(sender) ?? (await pace(loaded, head, signal));
    if (held) return held;
    const trouble = await probes.check(sender, signal);
    if (trouble) return postpone(loaded, trouble);

    const { file } = nextPart(loaded);
    const bytes = file && (await openFile(loaded, file.id));
    if (bytes && !("pipe" in bytes)) return bytes;
    try {
      const isFresh = performance.now() - judgedAt < FRESH_MS;
      const [job] = isFresh ? [loaded] : await loadJobs(sql, [head.item], clock.now());
      if (!job || !("route" in job)) return {};
      const instead = (isFresh ? undefined : await recheck(gate, job)) ?? (await lastLook(gate, job));
      if (instead) return instead;
      const leftAt = clock.now();
      return await follow(job, await call(job, nextPart(job), bytes, signal, holds), leftAt, signal, holds);
    } finally {
      bytes?.destroy();
    }
  };
}
