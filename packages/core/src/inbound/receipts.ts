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
  const receipts = reported.map(({ sender, receipt }) => ({
    key: receiptKey(sender, receipt.channelMessageId),
    progress: PROGRESS[receipt.status],
    refusal: receipt.status === "failed" ? receipt.refusal : undefined,
    ...readRef(receipt.ref),
  }));
  return applyReceipts(tx, await storeReceipts(tx, receipts)());
}
