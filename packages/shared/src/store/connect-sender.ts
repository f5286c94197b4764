import { type Id, newId } from "../contract/ids.ts";
import type { ChannelName } from "../contract/resources.ts";
import { hurryLanes } from "../lanes/steer.ts";
import { append, type EventDraft } from "../log/append.ts";
import { iso } from "../runtime/clock.ts";
import { json } from "./database.ts";
import { statusChanged } from "./sender-status.ts";
import { type Links, publicStatus, type SenderRow } from "./senders.ts";
import type { Transaction } from "./transaction.ts";

export interface Connection {
  /** Null for a shared sandbox sender. */
  app: Id<"app"> | null;
  channel: ChannelName;
  vendorId: string;
  credentials: string;
  displayName: string;
  address: SenderRow["address"];
}

/** Every sender that this bot is or was, locked. Two connections of one bot take turns here. */
export async function lockBot({ sql }: Transaction, channel: ChannelName, vendorId: string): Promise<SenderRow[]> {
  await sql`select pg_advisory_xact_lock(hashtextextended(${`bot/${channel}/${vendorId}`}, 0))`;
  return sql<SenderRow[]>`
    select * from senders where channel = ${channel} and vendor_id = ${vendorId} order by id for no key update`;
}

/** Gives a bot to an app, taking it from any other. A sender that the app had before is restored with its queue. */
export async function connectSender(tx: Transaction, links: Links, known: SenderRow[], connection: Connection) {
  const { sql, now } = tx;
  const { app, channel, vendorId } = connection;
  const events: EventDraft[] = [];

  const holder = known.find((sender) => sender.app_id !== app && sender.status !== "banned");
  if (holder) events.push(...(await banSender(tx, links, holder, "moved_to_another_app")).events);

  const before = known.find((sender) => sender.app_id === app);
  const [sender] = await sql<[SenderRow]>`
    insert into senders (id, app_id, channel, vendor_id, credentials, display_name, address, status, created_at)
    values (${before?.id ?? newId("snd", now)}, ${app}, ${channel}, ${vendorId},
      ${tx.runtime.vault.seal(connection.credentials)}, ${connection.displayName}, ${json(sql, connection.address)},
      'active', ${iso(now)})
    on conflict (id) do update set credentials = excluded.credentials, display_name = excluded.display_name,
      address = excluded.address, status = 'active',
      status_reason = case when senders.status = 'active' then senders.status_reason end
    returning *`;
  // The cursor stays: the channel's queue belongs to the bot, whoever holds it.
  await sql`
    insert into feeds (channel, vendor_id, sender_id) values (${channel}, ${vendorId}, ${sender.id})
    on conflict (channel, vendor_id) do update set sender_id = excluded.sender_id, owner = null, token = null`;

  if (before && before.status !== "active") {
    await hurryLanes(tx, { sender: sender.id });
    events.push(...statusChanged(sender, before.status, "reconnected", links));
  }
  await append(tx, events);
  return { sender, created: before === undefined };
}

/** Takes a locked sender out of service. Its queue waits, in case it is connected again. */
export async function banSender({ sql }: Transaction, links: Links, before: SenderRow, reason: string) {
  const [sender] = await sql<[SenderRow]>`
    update senders set status = 'banned', status_reason = ${reason} where id = ${before.id} returning *`;
  await sql`update feeds set owner = null, token = null where sender_id = ${before.id}`;
  return { sender, events: statusChanged(sender, publicStatus(before), reason, links) };
}
