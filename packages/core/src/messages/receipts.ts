import type { Id } from "@switchboard/shared/contract/ids";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";

// A send's answer says which message a channel's id belongs to, and receipts say how that id fared. Either may come
// first, so both upsert one row, and whoever is second sees the whole.

export const PROGRESS = { failed: 0, sent: 1, delivered: 2, read: 4 };

export interface ReceiptRow {
  key: string;
  message_id?: Id<"msg"> | null;
  part?: number | null;
  /** Every `PROGRESS` reported, as bits. */
  progress: number;
  refusal?: Refusal | null;
}

export const receiptKey = (sender: Id<"snd">, channelMessageId: string) => `${sender}/${channelMessageId}`;
export const channelIdOf = ({ key }: Pick<ReceiptRow, "key">) => key.slice(key.indexOf("/") + 1);

/** What a send is called towards a vendor that repeats it in its receipts. */
export const refOf = (message: Id<"msg">, part: number) => `${message}/${part}`;

export function readRef(ref: string | undefined): { message_id: Id<"msg">; part: number } | undefined {
  const [, id, part] = /^(msg_\w{26})\/(\d{1,4})$/.exec(ref ?? "") ?? [];
  return id ? { message_id: id as Id<"msg">, part: Number(part) } : undefined;
}

/** Gives a way to ask which messages these are now known to concern. Comes before any lock on those. */
export const storeReceipts = (tx: Transaction, receipts: ReceiptRow[]) =>
  tx.write<Id<"msg">[]>("store_receipts", receipts, iso(tx.now));

/** The channel's id of a part, if a receipt has named it. */
export async function findReceiptOf(sql: Queryable, message: Id<"msg">, part: number): Promise<string | undefined> {
  const [receipt] = await sql<{ key: string }[]>`
    select key from receipts where message_id = ${message} and part = ${part} limit 1`;
  return receipt && channelIdOf(receipt);
}

/** The first of these ids of the channel's that belongs to none of our messages yet. */
export async function firstUnclaimedId(sql: Queryable, sender: Id<"snd">, channelMessageIds: string[]) {
  const keys = channelMessageIds.map((id) => receiptKey(sender, id));
  const others = await sql<{ key: string }[]>`
    select key from receipts where key = any(${keys}::text[]) and message_id is not null`;
  const taken = new Set(others.map(channelIdOf));
  return channelMessageIds.find((id) => !taken.has(id));
}
