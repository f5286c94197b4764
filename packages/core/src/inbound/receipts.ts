import type { Receipt } from "@switchboard/channels/news";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { EventDraft } from "../log/append.ts";
import { PROGRESS, readRef, receiptKey, storeReceipts } from "../messages/receipts.ts";
import { applyReceipts } from "../messages/status.ts";

/** Stores how sends fared, and gives the events of the messages that this moves on. */
export async function takeReceipts(
  tx: Transaction,
  reported: { sender: Id<"snd">; receipt: Receipt }[],
): Promise<EventDraft[]> {
  if (reported.length === 0) return [];
  const refs = reported.map(({ receipt }) => readRef(receipt.ref));
  // Whoever holds a sender's secret can claim any ref, so it counts only for a message of that sender.
  const owners = await tx.sql<{ id: Id<"msg">; sender_id: Id<"snd"> }[]>`
    select id, (select sender_id from conversations where id = m.conversation_id)
    from messages m where id = any(${refs.flatMap((ref) => ref?.message_id ?? [])}::text[]) and direction = 'out'`;
  const ownerOf = new Map(owners.map(({ id, sender_id }) => [id, sender_id]));
  const receipts = reported.flatMap(({ sender, receipt }, index) => {
    const ref = refs[index];
    // Its message is erased or too old, and the vendor's id can spell the person's address.
    if (ref && !ownerOf.get(ref.message_id)) return [];
    return {
      key: receiptKey(sender, receipt.channelMessageId),
      progress: PROGRESS[receipt.status],
      refusal: receipt.status === "failed" ? receipt.refusal : undefined,
      ...(ref && ownerOf.get(ref.message_id) === sender && ref),
    };
  });
  return applyReceipts(tx, await storeReceipts(tx, receipts));
}
