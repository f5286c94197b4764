import type { Readable } from "node:stream";
import type { ChannelFailure, SendOutcome } from "@switchboard/channels/channel";
import { recordBlock } from "@switchboard/core/conversations/consent";
import { findFiles } from "@switchboard/core/files/records";
import { MissingFileError } from "@switchboard/core/files/store";
import { reconcileNames } from "@switchboard/core/inbound/reconcile";
import type { Step } from "@switchboard/core/lanes/handler";
import { type MessageRow, queuedSince } from "@switchboard/core/messages/messages";
import { refOf } from "@switchboard/core/messages/receipts";
import type { SenderRow } from "@switchboard/core/senders/senders";
import { errors } from "@switchboard/shared/contract/errors";
import { SECOND } from "@switchboard/shared/contract/limits";
import type { Part } from "@switchboard/shared/contract/plan";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { transact } from "@switchboard/shared/runtime/transaction";
import { gateMetrics } from "../metrics.ts";
import type { Priority } from "../pacing/pacer.ts";
import { partsOf } from "../planning/plan.ts";
import type { Gate } from "../services.ts";
import { chatOf } from "./chat.ts";
import { handleFailure, paused } from "./failures.ts";
import { createProbes, resolveDoubt } from "./in-doubt.ts";
import type { MessageJob, SendLaneContext } from "./jobs.ts";
import { finalChecks, partsSent, recheck, refuse } from "./recheck.ts";
import type { SendResult } from "./record.ts";

type Next = Step<SendResult>;

/** If getting ready for a call takes longer than this, the rules are applied again to what is stored then. */
const FRESH_MS = 25;
/** For this long after the scheduler has paced a message, its first call need not be paced again. */
const PACED_MS = 2 * SECOND;

const priorityOf = ({ send_at, broadcast_id, answers_at }: MessageRow): Priority =>
  send_at || broadcast_id ? "scheduled" : answers_at ? "answer" : "other";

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
  function lacksKey({ credentials }: SenderRow) {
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

  function pace({ message, sender, conversation }: MessageJob, { head: { lane, item }, signal }: SendLaneContext) {
    const pacedAt = ("pacedAt" in item && partsSent(message) === 0 && item.pacedAt) || 0;
    const isPaced = clock.now() - pacedAt < PACED_MS;
    return pacer.pace(
      { sender, recipient: conversation.recipient, line: lane.target, priority: priorityOf(message), isPaced },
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

  function postpone({ message, sender, conversation }: MessageJob, failure: ChannelFailure) {
    const reason = failure.reason?.slice(0, 300).toWellFormed() ?? "its credentials were refused";
    gate.notes.add(message, message.conversation_id, { kind: "trouble", code: "", detail: { reason } });
    return handleFailure(gate, sender, failure, queuedSince(message), conversation.recipient);
  }

  function noteBlock({ conversation }: MessageJob) {
    return recordBlock(sql, conversation.id, clock.now()).catch(warn);
  }

  function noteMove({ conversation }: MessageJob, recipient: string) {
    const names = { recipient, formerly: [conversation.recipient], address: {} };
    return transact(runtime, (tx) => reconcileNames(tx, conversation, names)).catch(warn);
  }

  function resolveInDoubt(job: MessageJob, { signal, holds }: SendLaneContext): Promise<Next> {
    return resolveDoubt(gate, job, () => chatOf(runtime, job.sender, job.conversation, holds), signal);
  }

  async function call(job: MessageJob, part: Part, bytes: Readable | undefined, { signal, holds }: SendLaneContext) {
    const { message, sender, conversation } = job;
    let hasBegun = false;
    const chat = chatOf(runtime, sender, conversation, () => {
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
    context: SendLaneContext,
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
        if (["contact_blocked", "removed_from_group"].includes(refusal.channel_code ?? "")) await noteBlock(job);
        return { outcome: { job, refusal, throttle } };
      }

      case "unknown":
        probes.doubt(sender);
        log.warn(
          { message: message.id, request_id: message.request_id, reason: outcome.reason },
          "A send's outcome is unknown",
        );
        return resolveInDoubt(job, context).catch(
          (error) => warn(error) ?? { retryAt: clock.now() + SECOND, inDoubt: true },
        );
      default:
        if (outcome.kind === "unavailable" && outcome.movedTo) await noteMove(job, outcome.movedTo);
        return postpone(job, outcome);
    }
  }

  return async (loaded: MessageJob, context: SendLaneContext): Promise<Next> => {
    if (context.head.interrupted) return resolveInDoubt(loaded, context);
    const { sender } = loaded;
    const judgedAt = performance.now();
    const held =
      recheck(gate, loaded) ?? paused(sender, clock.now()) ?? lacksKey(sender) ?? (await pace(loaded, context));
    if (held) return held;
    const failure = await probes.check(sender, context.signal);
    if (failure) return postpone(loaded, failure);

    const { file } = nextPart(loaded);
    const bytes = file && (await openFile(loaded, file.id));
    if (bytes && !("pipe" in bytes)) return bytes;
    try {
      const isFresh = performance.now() - judgedAt < FRESH_MS;
      const job = isFresh ? loaded : await context.reload();
      if (!job || !("conversation" in job)) return {};
      const instead = (isFresh ? undefined : await recheck(gate, job)) ?? (await finalChecks(gate, job));
      if (instead) return instead;
      const leftAt = clock.now();
      return await follow(job, await call(job, nextPart(job), bytes, context), leftAt, context);
    } finally {
      bytes?.destroy();
    }
  };
}
