import type { Received } from "@switchboard/channels/channel";
import type { Id } from "@switchboard/shared/contract/ids";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Queryable } from "@switchboard/shared/store/database";
import type { Batch } from "./store/store.ts";

export type Updates = Pick<Batch, "inbound" | "receipts" | "news">;

/** What is kept of an update: the vendor's own text if it could not be read, or else what could not be stored. */
export type Kept = { unread: string } | Updates;

export const NO_UPDATES: Updates = { inbound: [], receipts: [], news: [] };

export const updatesOf = ({ inbound, receipts = [], news = [] }: Received): Updates => ({ inbound, receipts, news });

export const oneByOne = ({ inbound, receipts, news }: Updates): Updates[] => [
  ...inbound.map((one) => ({ ...NO_UPDATES, inbound: [one] })),
  ...receipts.map((one) => ({ ...NO_UPDATES, receipts: [one] })),
  ...news.map((one) => ({ ...NO_UPDATES, news: [one] })),
];

const appOf = (sql: Queryable, sender: Id<"snd">, recipient: string | null) => sql`
  coalesce((select app_id from senders where id = ${sender}),
    (select app_id from memberships where sender_id = ${sender} and recipient = ${recipient}))`;

/** Comes before the cursor moves past the update, and is safe to repeat. */
export async function setAside({ sql, clock }: Runtime, sender: Id<"snd">, kept: Kept, cause: string): Promise<void> {
  const recipient = ("inbound" in kept && kept.inbound[0]?.person.recipient.replaceAll("\0", "")) || null;
  await sql`
    insert into set_aside (kind, app_id, sender_id, recipient, item, cause, created_at)
    values ('update', ${appOf(sql, sender, recipient)}, ${sender}, ${recipient}, ${JSON.stringify(kept)}, ${cause},
      ${iso(clock.now())})
    on conflict do nothing`;
}

export interface Retry {
  id: string;
  sender_id: Id<"snd">;
  app_id: Id<"app"> | null;
  item: string;
  created_at: Date;
}

export function readRetries(sql: Queryable, senders: Id<"snd">[]): Promise<Retry[]> {
  return sql<Retry[]>`
    select id, sender_id, app_id, item, created_at from set_aside
    where retry and sender_id = any(${senders}::text[]) order by id limit 100`;
}

/** On a shared sender, a person may have joined another app since, and that one must not get what they wrote before. */
export async function goesElsewhere(sql: Queryable, retry: Retry, { inbound }: Updates): Promise<boolean> {
  for (const { person } of inbound) {
    const moved = await sql`
      select from memberships m where sender_id = ${retry.sender_id} and recipient = ${person.recipient}
        and case when ${retry.app_id}::text is not null then m.app_id <> ${retry.app_id}
          else exists (
            select from conversations c
            where c.sender_id = m.sender_id and c.recipient = m.recipient and c.app_id <> m.app_id) end`;
    if (moved.count > 0) return true;
  }
  return false;
}

/** With a cause, the update stays set aside. */
export async function endRetry(sql: Queryable, { id }: Retry, cause: string | undefined): Promise<void> {
  if (cause) await sql`update set_aside set retry = false, cause = ${cause} where id = ${id}`;
  else await sql`delete from set_aside where id = ${id}`;
}
