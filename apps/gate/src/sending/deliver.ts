import type { Channel, Chat, Outbound, SendOutcome, Trouble } from "@switchboard/channels/channel";
import { errors } from "@switchboard/shared/contract/errors";
import { HOUR, SECOND } from "@switchboard/shared/contract/limits";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import { findFiles, MissingFileError } from "@switchboard/shared/files/files";
import type { Head } from "@switchboard/shared/lanes/claim";
import type { Holds, Step } from "@switchboard/shared/lanes/handler";
import { iso } from "@switchboard/shared/runtime/clock";
import { queuedSince } from "@switchboard/shared/store/messages";
import { refOf } from "@switchboard/shared/store/receipts";
import type { SenderRow } from "@switchboard/shared/store/senders";
import { partsOf } from "../content/plan.ts";
import { gateMetrics } from "../metrics.ts";
import { chatOf } from "../route.ts";
import { control } from "../rules/control.ts";
import { membership } from "../rules/membership.ts";
import { consent, window } from "../rules/reach.ts";
import type { Gate } from "../services.ts";
import { expired, lastLook } from "../timing/leaving.ts";
import type { Drain } from "./drain.ts";
import { type Item, MAX_QUEUED_MS, type MessageJob } from "./load.ts";
import { createProbes } from "./probes.ts";
import { resolveDoubt } from "./proof.ts";
import type { SendResult } from "./record.ts";
import { heedTrouble, paused } from "./trouble.ts";

/** Restoring a sender wakes its lanes. This is for one that never comes back: its messages must still end. */
const PARKED_MS = HOUR;

const fail = (job: MessageJob, { refusal }: { refusal: Refusal }): Step<SendResult> => ({ outcome: { job, refusal } });

export function createDeliverer(gate: Gate, drain: Drain) {
  const { runtime, channels, files, warn } = gate;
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

  async function call(channel: Channel, chat: Chat, outbound: Outbound, signal: AbortSignal): Promise<SendOutcome> {
    if (!outbound.part.file) return channel.send(chat, outbound, signal);

    const { id } = outbound.part.file;
    const bytes = await findFiles(sql, [id], clock.now())
      .then(([file]) => file && files.open(id))
      .catch((error) => (error instanceof MissingFileError ? undefined : (warn(error) ?? null)));
    if (bytes === null) return { kind: "unavailable", reason: "The file cannot be read" };
    if (!bytes) return { kind: "refused", refusal: errors.notFound("file", "content.file_id").refusal };
    try {
      return await channel.send(chat, { ...outbound, bytes }, signal);
    } finally {
      bytes.destroy();
    }
  }

  function postpone({ message, sender }: MessageJob, trouble: Trouble, since: number) {
    const reason = trouble.reason?.slice(0, 300).toWellFormed() ?? "its credentials were refused";
    gate.notes.add(message, message.conversation_id, { kind: "trouble", code: "", detail: { reason } });
    return heedTrouble(gate, sender, trouble, since);
  }

  function noteBlock({ route }: MessageJob) {
    return sql`
      update conversations set opted_in = false, blocked_at = coalesce(blocked_at, ${iso(clock.now())})
      where id = ${route.id}`.catch(warn);
  }

  /** Sends the first part that has not gone. Each is recorded before the next, so a retry resumes where it stopped. */
  return async (job: MessageJob, head: Head<Item>, signal: AbortSignal, holds: Holds): Promise<Step<SendResult>> => {
    const { sender, route, message } = job;
    const channel = channels.get(sender.channel);
    const chat = () => chatOf(runtime, sender, route, holds);
    const now = clock.now();
    const since = queuedSince(message);
    if (head.interrupted) return resolveDoubt(gate, job, chat, signal);
    if (message.withdrawn) return {};

    const parts = partsOf(message, channel);
    const sent = message.parts?.ids.length ?? 0;
    const part = parts[sent];
    if (!part) throw new Error(`${message.id} is queued with no part left`);

    // The rules that time can change, once more.
    const late = expired(job, now);
    if (late) return fail(job, late);
    if (now - since > MAX_QUEUED_MS) return fail(job, errors.queuedTooLong());
    const silenced = control(job, message.author);
    if (silenced) return fail(job, silenced);
    if (sender.status !== "active") return { retryAt: now + PARKED_MS };
    const facts = { route, sender, now, traits: channel.traits };
    const broken = membership(facts) ?? consent(facts) ?? (part.anytime ? undefined : window(facts));
    if (broken) return fail(job, broken);
    // Accepting the message paid for one prompt call, unless it is a turn's.
    const isPaid = sent === 0 && !message.send_at && !message.turn_id && now - since < SECOND;
    const held = paused(sender, now) ?? lockedOut(sender) ?? (isPaid ? undefined : await drain(sender, head.lane));
    if (held) return held;
    const trouble = await probes.check(sender, signal);
    if (trouble) return postpone(job, trouble, since);
    const instead = await lastLook(gate, job);
    if (instead) return instead;

    const [startedAt, leftAt] = [performance.now(), clock.now()];
    const outbound = { part, ref: refOf(message.id, sent), replyTo: (sent === 0 && job.quoted) || undefined };
    const outcome = await call(channel, chat(), outbound, signal);
    metrics.called(sender, message, outcome, startedAt);
    switch (outcome.kind) {
      case "accepted": {
        const { channelMessageId, alias } = outcome;
        return { outcome: { job, channelMessageId, alias, leftAt }, more: sent + 1 < parts.length };
      }
      case "refused":
        if (outcome.refusal.channel_code === "contact_blocked") await noteBlock(job);
        return { outcome: { job, refusal: outcome.refusal, throttle: outcome.throttle } };
      case "unknown":
        probes.doubt(sender);
        log.warn(
          { message: message.id, request_id: message.request_id, reason: outcome.reason },
          "A send's outcome is unknown",
        );
        return resolveDoubt(gate, job, chat, signal);
      default:
        return postpone(job, outcome, since);
    }
  };
}
