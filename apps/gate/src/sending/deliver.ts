import type { Chat, SendOutcome } from "@switchboard/channels/channel";
import { errors } from "@switchboard/shared/contract/errors";
import { HOUR, SECOND } from "@switchboard/shared/contract/limits";
import type { Part } from "@switchboard/shared/contract/plan";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import { findFiles, MissingFileError } from "@switchboard/shared/files/files";
import type { Head } from "@switchboard/shared/lanes/claim";
import type { Holds, Step } from "@switchboard/shared/lanes/lane-worker";
import { iso } from "@switchboard/shared/runtime/clock";
import type { SenderRow } from "@switchboard/shared/store/senders";
import { partsOf, plainParts } from "../content/plan.ts";
import { gateMetrics } from "../metrics.ts";
import { membership } from "../rules/membership.ts";
import type { Gate } from "../services.ts";
import { createDrain } from "./drain.ts";
import type { Item, MessageJob, NoticeJob } from "./load.ts";
import { createProbes } from "./probes.ts";
import type { SendResult } from "./record.ts";
import { backOff, heedTrouble } from "./trouble.ts";

const MAX_QUEUED_MS = 72 * HOUR;
/** Restoring a sender wakes its lanes. This is for one that never comes back: its messages must still end. */
const PARKED_MS = HOUR;

const fail = (job: MessageJob, { refusal }: { refusal: Refusal }): Step<SendResult> => ({ outcome: { job, refusal } });

export function createDeliverer(gate: Gate) {
  const { runtime, channels, files, warn } = gate;
  const { sql, clock, vault, log } = runtime;
  const metrics = gateMetrics(runtime);
  const drain = createDrain(runtime, gate.buckets);
  const probes = createProbes(gate);

  function paused({ paused_until }: SenderRow) {
    const retryAt = paused_until?.getTime() ?? 0;
    return retryAt > clock.now() ? { retryAt } : undefined;
  }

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

  async function call(
    sender: SenderRow,
    to: Omit<Chat, "credentials">,
    part: Part,
    replyTo: string | undefined,
    signal: AbortSignal,
  ): Promise<SendOutcome> {
    const chat = { credentials: vault.open(sender.credentials), recipient: to.recipient, mayWrite: to.mayWrite };
    const channel = channels.get(sender.channel);
    if (!part.file) return channel.send(chat, { part, replyTo }, signal);

    const { id } = part.file;
    const bytes = await findFiles(sql, [id], clock.now())
      .then(([file]) => file && files.open(id))
      .catch((error) => (error instanceof MissingFileError ? undefined : (warn(error) ?? null)));
    if (bytes === null) return { kind: "unavailable", reason: "The file cannot be read" };
    if (!bytes) return { kind: "refused", refusal: errors.notFound("file", "content.file_id").refusal };
    try {
      return await channel.send(chat, { part, replyTo, bytes }, signal);
    } finally {
      bytes.destroy();
    }
  }

  /** Sends the first part that has not gone. Each is recorded before the next, so a retry resumes where it stopped. */
  async function message(
    job: MessageJob,
    head: Head<Item>,
    signal: AbortSignal,
    holds: Holds,
  ): Promise<Step<SendResult>> {
    const { sender, route, message } = job;
    const now = clock.now();
    const since = message.created_at.getTime();
    const resends = message.on_unknown === "resend";
    if (head.interrupted)
      return resends ? { outcome: { job, repeats: true }, more: true } : fail(job, errors.deliveryUnknown());
    if (message.withdrawn) return {};

    // The rules that time can change, once more.
    if (now - since > MAX_QUEUED_MS) return fail(job, errors.queuedTooLong());
    if (sender.status !== "active") return { retryAt: now + PARKED_MS };
    const broken = membership({ route, sender, now });
    if (broken) return fail(job, broken);
    const sent = message.parts?.ids.length ?? 0;
    // Accepting the message paid for one prompt call.
    const isPaid = sent === 0 && now - since < SECOND;
    const held = paused(sender) ?? lockedOut(sender) ?? (isPaid ? undefined : await drain(sender, head.lane));
    if (held) return held;
    const trouble = await probes.check(sender, signal);
    if (trouble) return heedTrouble(gate, sender, trouble, since);

    const parts = partsOf(message, channels.get(sender.channel));
    const part = parts[sent];
    if (!part) throw new Error(`${message.id} is queued with no part left`);
    const startedAt = performance.now();
    const to = { recipient: route.recipient, mayWrite: holds };
    const outcome = await call(sender, to, part, (sent === 0 && job.quoted) || undefined, signal);
    metrics.called(sender, message, outcome, startedAt);
    switch (outcome.kind) {
      case "accepted":
        return { outcome: { job, channelMessageId: outcome.channelMessageId }, more: sent + 1 < parts.length };
      case "refused":
        if (outcome.refusal.channel_code === "contact_blocked") await noteBlock(job);
        return fail(job, outcome);
      case "unknown":
        probes.doubt(sender);
        log.warn(
          { message: message.id, request_id: message.request_id, reason: outcome.reason },
          "A send's outcome is unknown",
        );
        return resends
          ? { outcome: { job, repeats: true }, retryAt: backOff(clock.now(), since) }
          : fail(job, errors.deliveryUnknown());
      default:
        return heedTrouble(gate, sender, outcome, since);
    }
  }

  function noteBlock({ route }: MessageJob) {
    return sql`
      update conversations set opted_in = false, blocked_at = coalesce(blocked_at, ${iso(clock.now())})
      where id = ${route.id}`.catch(warn);
  }

  /** A notice is tried until the channel has heard it once, whatever it then says. */
  async function notice(
    { sender, notice }: NoticeJob,
    head: Head<Item>,
    signal: AbortSignal,
    holds: Holds,
  ): Promise<Step<never>> {
    const [part] = plainParts({ type: "text", text: notice.text }, channels.get(sender.channel));
    if (!part || head.interrupted || sender.status !== "active") return {};
    const held = paused(sender) ?? (await drain(sender, head.lane));
    if (held) return held;
    const startedAt = performance.now();
    const outcome = await call(sender, { recipient: notice.recipient, mayWrite: holds }, part, undefined, signal);
    metrics.called(sender, undefined, outcome, startedAt);
    const hadNoEffect = outcome.kind === "unavailable" || outcome.kind === "unauthorized";
    return hadNoEffect ? heedTrouble(gate, sender, outcome, clock.now() - 10 * SECOND) : {};
  }

  return { message, notice };
}
