import { VENDORS } from "@switchboard/channels/channels";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import type { ChannelName } from "@switchboard/shared/contract/resources";
import { json } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { findLanes, hurryLanes } from "../lanes/manage.ts";
import type { EventDraft } from "../log/append.ts";
import { publish } from "../webhooks/publish.ts";
import { type Links, publicStatus, type SenderRow } from "./senders.ts";
import { statusChanged } from "./status.ts";

export interface Connection {
  /** Null for a shared sandbox sender. */
  app: Id<"app"> | null;
  channel: ChannelName;
  vendorId: string;
  vendorAccount?: string;
  credentials: string;
  state?: SenderRow["state"];
  replyOnly?: boolean;
  /** Where the vendor's history ends now, if it keeps one. */
  cursor?: string;
  displayName: string;
  address: SenderRow["address"];
  /** The sender that this is meant to restore. Any other bot is refused. */
  restores?: string;
  /** With false, a bot that another app holds is refused rather than taken. */
  takeOver?: boolean;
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
  if (connection.restores && !known.some(({ id, app_id }) => id === connection.restores && app_id === app))
    throw errors.otherSender();
  if (holder && connection.takeOver === false) throw errors.senderInUse();
  if (holder) events.push(...(await banSender(tx, links, holder, "moved_to_another_app")).events);

  const before = known.find((sender) => sender.app_id === app);
  // A new rating is left for the poller's first check-up, which tells the app and throttles after a drop.
  const quality_rating = before?.state?.quality_rating;
  const state = quality_rating ? { ...connection.state, quality_rating } : connection.state;
  const [sender] = await sql<[SenderRow]>`
    insert into senders (id, app_id, channel, vendor_id, credentials, display_name, address, status, created_at,
      state, reply_only, vendor_account, groups)
    values (${before?.id ?? newId("snd", now)}, ${app}, ${channel}, ${vendorId},
      ${tx.runtime.vault.seal(connection.credentials)}, ${connection.displayName}, ${json(sql, connection.address)},
      'active', ${iso(now)}, ${json(sql, state)}, ${connection.replyOnly ?? false},
      ${connection.vendorAccount ?? null},
      ${(app && VENDORS[channel].groups) ?? "off"})
    on conflict (id) do update set credentials = excluded.credentials, display_name = excluded.display_name,
      address = excluded.address, status = 'active', state = excluded.state, reply_only = excluded.reply_only,
      vendor_account = excluded.vendor_account,
      status_reason = case when senders.status = 'active' then senders.status_reason end
    returning *`;
  // A queue belongs to the bot, whoever holds it, so its cursor stays. History belongs to whoever held it then.
  const skipTo = before && before.status !== "banned" ? null : (connection.cursor ?? null);
  await sql`
    insert into feeds (channel, vendor_id, sender_id, cursor) values (${channel}, ${vendorId}, ${sender.id}, ${skipTo})
    on conflict (channel, vendor_id) do update set sender_id = excluded.sender_id, owner = null, token = null,
      cursor = coalesce(excluded.cursor, feeds.cursor)`;

  if (before && before.status !== "active") {
    await sql`update pushed_updates set before_restore = true where sender_id = ${sender.id}`;
    hurryLanes(tx, await findLanes(tx, { sender: sender.id }));
    events.push(...statusChanged(sender, before.status, "reconnected", links));
  }
  publish(tx, events);
  return { sender, created: before === undefined };
}

/** Takes a locked sender out of service. Its queue waits, in case it is connected again. */
async function banSender({ sql }: Transaction, links: Links, before: SenderRow, reason: string) {
  const [sender] = await sql<[SenderRow]>`
    update senders set status = 'banned', status_reason = ${reason} where id = ${before.id} returning *`;
  await sql`update feeds set owner = null, token = null where sender_id = ${before.id}`;
  return { sender, events: statusChanged(sender, publicStatus(before), reason, links) };
}

export async function disconnectSender(tx: Transaction, links: Links, { id, channel, vendor_id }: SenderRow) {
  const before = (await lockBot(tx, channel, vendor_id)).find((sender) => sender.id === id);
  if (!before) throw errors.notFound("sender");
  if (before.status === "banned") return before;
  const { sender, events } = await banSender(tx, links, before, "disconnected");
  publish(tx, events);
  return sender;
}

/** Takes all of a deleted app's senders out of service, and gives the events. */
export async function banSendersOf(tx: Transaction, links: Links, app: Id<"app">): Promise<EventDraft[]> {
  const senders = await tx.sql<SenderRow[]>`
    select * from senders where app_id = ${app} and status <> 'banned' order by id for no key update`;
  const events = [];
  for (const sender of senders) events.push(...(await banSender(tx, links, sender, "app_deleted")).events);
  return events;
}

/** Takes out of service every shared sender of a channel but this one. */
export async function retireSharedSenders(tx: Transaction, links: Links, channel: ChannelName, keptVendorId: string) {
  const replaced = await tx.sql<SenderRow[]>`
    select * from senders where app_id is null and channel = ${channel} and status <> 'banned'
      and vendor_id <> ${keptVendorId} for no key update`;
  for (const sender of replaced) await banSender(tx, links, sender, "replaced");
}
