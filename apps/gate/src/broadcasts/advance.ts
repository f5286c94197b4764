import type { AppRow } from "@switchboard/core/access/apps";
import { type BroadcastRow, endBroadcast, holdBroadcast } from "@switchboard/core/broadcasts/broadcasts";
import type { RecipientRow } from "@switchboard/core/broadcasts/recipients";
import { lockRecipients, readUnderWay, refused, updateRecipients } from "@switchboard/core/broadcasts/recipients";
import { readSenders } from "@switchboard/core/senders/senders";
import { errors } from "@switchboard/shared/contract/errors";
import { SECOND } from "@switchboard/shared/contract/limits";
import { isPassing, type Refusal } from "@switchboard/shared/contract/service-error";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { storeVerdicts } from "../admit/store.ts";
import { isAccepted } from "../admit/verdict.ts";
import type { SendLanes } from "../send/handler.ts";
import type { Gate } from "../services.ts";
import { judgeRecipients } from "./judge.ts";

export const TICK_MS = 50;
const MAX_BATCH = 100;
/** How many batches may be in the lanes. While the channel is down, the rest stay where no reply queues behind them. */
const MAX_BATCHES_QUEUED = 8;
/** A budget may be raised or a sender mended at any time, so a hold is looked at this often. */
const HOLD_MS = 5 * SECOND;

type Due = BroadcastRow & { app_status: AppRow["status"] };

/** The broadcast's own template was approved when it began, so it is paused now, which Meta ends after some hours. */
const mustWait = ({ content }: RecipientRow, refusal: Refusal | undefined) =>
  refusal !== undefined && (isPassing(refusal) || (!content && refusal.channel_code === "template_not_approved"));

/**
 * Makes messages for a broadcast's next recipients, and gives how many ms until it can go on. A message commits together
 * with its recipient's new status, so no crash makes a second.
 */
export async function advanceBroadcast(tx: Transaction, gate: Gate, lanes: SendLanes, broadcast: Due): Promise<number> {
  const { sql, now } = tx;
  const { id, send, held_until } = broadcast;
  const [sender] = (await readSenders(sql, [broadcast.sender_id])).values();
  const hasExpired = send.expires_at !== undefined && Date.parse(send.expires_at) <= now;
  if (!sender || hasExpired || broadcast.app_status === "deleted") {
    await endBroadcast(tx, broadcast, "completed", (hasExpired ? errors.expired() : errors.notFound("sender")).refusal);
    return 0;
  }
  const halt =
    broadcast.app_status === "suspended"
      ? errors.appSuspended()
      : sender.status !== "active" && errors.senderInactive(sender.status, { sender: sender.id });
  if (halt) {
    await holdBroadcast(sql, id, { refusal: halt.refusal, until: now });
    return HOLD_MS;
  }

  const size = Math.min(gate.pacer.scheduledAtOnce(sender.channel), MAX_BATCH);
  const { queued, hasHeld } = await readUnderWay(sql, id);
  if (broadcast.hold && !hasHeld) await holdBroadcast(sql, id);
  if (queued >= size * MAX_BATCHES_QUEUED) return 2 * TICK_MS;
  const mayTryHeld = hasHeld && (held_until?.getTime() ?? 0) <= now;
  const recipients = await lockRecipients(sql, id, mayTryHeld ? "held" : "waiting", size);
  if (recipients.length === 0) {
    if (queued === 0 && !hasHeld) await endBroadcast(tx, broadcast, "completed");
    return queued > 0 ? 4 * TICK_MS : (held_until?.getTime() ?? now) - now;
  }

  const judged = await judgeRecipients(tx, gate, broadcast, recipients);
  const accepted = judged.filter(({ verdict }) => isAccepted(verdict));
  const waits = await gate.pacer.admitScheduled(accepted.map(() => sender));
  // Those for whom the sender has no room yet stay as they are, and so do all after them.
  const firstLate = accepted.find((_, index) => waits[index]);
  const settled = firstLate ? judged.slice(0, judged.indexOf(firstLate)) : judged;
  await storeVerdicts(
    tx,
    gate.channels,
    lanes,
    settled.map(({ verdict }) => verdict),
  );
  tx.send(
    updateRecipients(
      sql,
      settled.map(
        ({
          recipient,
          verdict: {
            messages: [message],
            refusal,
            context,
          },
        }) => {
          const contact_id = message || !context?.newRows ? context?.conversation.contact_id : undefined;
          if (!refusal) return { id: recipient.id, contact_id, status: "queued", message_id: message?.id };
          return {
            id: recipient.id,
            contact_id,
            ...(mustWait(recipient, refusal) ? { status: "held" } : refused(tx, broadcast, refusal)),
          };
        },
      ),
    ),
  );
  const refusal = settled.find(({ recipient, verdict }) => mustWait(recipient, verdict.refusal))?.verdict.refusal;
  if (refusal) await holdBroadcast(sql, id, { refusal, until: now + HOLD_MS });
  else if (mayTryHeld && broadcast.hold) await holdBroadcast(sql, id);
  return firstLate ? Math.max(TICK_MS, Math.min(...waits.filter(Boolean)) - TICK_MS) : 0;
}
