import type { Channel } from "@switchboard/channels/channel";
import type { Broadcast, NewBroadcast } from "@switchboard/shared/contract/broadcasts";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { BROADCASTS } from "@switchboard/shared/contract/limits";
import { type Refusal, toErrorObject } from "@switchboard/shared/contract/service-error";
import { json, type Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { AppRow } from "../access/apps.ts";
import { type PageRequest, readPage } from "../paging/pages.ts";
import { countRecipients, insertRecipients, refuseRest } from "./recipients.ts";

export interface BroadcastRow extends Scope {
  id: Id<"bc">;
  sender_id: Id<"snd">;
  status: Broadcast["status"];
  send: Omit<NewBroadcast, "sender" | "to">;
  request_id: Id<"req">;
  hold: Refusal | null;
  held_until: Date | null;
  created_at: Date;
  ended_at: Date | null;
}

export async function createBroadcast(
  tx: Transaction,
  scope: Scope,
  channel: Channel,
  { sender, to, ...send }: NewBroadcast,
  requestId: Id<"req">,
): Promise<BroadcastRow> {
  const { sql, now } = tx;
  // The lock keeps the count exact.
  await sql`select pg_advisory_xact_lock(hashtext(${`broadcasts ${scope.app_id}`}))`;
  const running = await sql`select from broadcasts where ${inScope(sql, scope)} and status = 'running'`;
  if (running.count >= BROADCASTS.running) throw errors.tooManyBroadcasts(BROADCASTS.running);
  const [row] = await sql<[BroadcastRow]>`
    insert into broadcasts (id, app_id, livemode, sender_id, status, send, request_id, next_at, created_at)
    values (${newId("bc", now)}, ${scope.app_id}, ${scope.livemode}, ${sender}, 'running', ${json(sql, send)}, ${requestId},
      ${send.send_at ?? iso(now)}, ${iso(now)})
    returning *`;
  await insertRecipients(tx, row, channel, to);
  return row;
}

export async function getBroadcast(sql: Queryable, scope: Scope, id: string): Promise<BroadcastRow> {
  const [row] = await sql<BroadcastRow[]>`select * from broadcasts where id = ${id} and ${inScope(sql, scope)}`;
  if (!row) throw errors.notFound("broadcast");
  return row;
}

export const readBroadcastPage = (sql: Queryable, scope: Scope, query: PageRequest) =>
  readPage<BroadcastRow>(sql, { table: "broadcasts", prefix: "bc", scope }, query);

export async function toBroadcast(
  { sql, config }: Pick<Runtime, "config"> & { sql: Queryable },
  row: BroadcastRow,
): Promise<Broadcast> {
  return {
    id: row.id,
    sender: row.sender_id,
    status: row.status,
    counts: await countRecipients(sql, row.id),
    content: row.send.content,
    held_by: row.hold ? toErrorObject(row.hold, config.baseUrl, row.request_id) : undefined,
    send_at: row.send.send_at && iso(Date.parse(row.send.send_at)),
    livemode: row.livemode,
    created_at: iso(row.created_at),
    ended_at: row.ended_at ? iso(row.ended_at) : undefined,
  };
}

/** Ends a broadcast that is running. Those who have no message yet get `rest` as their outcome. */
export async function endBroadcast(
  tx: Transaction,
  broadcast: BroadcastRow,
  status: "completed" | "cancelled",
  rest?: Refusal,
): Promise<void> {
  const { sql, now } = tx;
  const ended = await sql`
    update broadcasts set status = ${status}, next_at = null, hold = null, ended_at = ${iso(now)}
    where id = ${broadcast.id} and status = 'running'`;
  if (ended.count > 0 && rest) await refuseRest(tx, broadcast, rest);
}

/** What is in a lane already is stopped by the gate, which asks `isCancelled` before each call. */
export const cancelBroadcast = (tx: Transaction, broadcast: BroadcastRow) =>
  endBroadcast(tx, broadcast, "cancelled", errors.broadcastCancelled().refusal);

/** After a restore, nobody knows how far they had got. Gives how many were running. */
export async function cancelAllBroadcasts(tx: Transaction): Promise<number> {
  const running = await tx.sql<BroadcastRow[]>`select * from broadcasts where next_at is not null`;
  for (const broadcast of running) await cancelBroadcast(tx, broadcast);
  return running.length;
}

export async function isCancelled(sql: Queryable, id: Id<"bc">): Promise<boolean> {
  return (await sql`select from broadcasts where id = ${id} and status = 'cancelled'`).count > 0;
}

/** The running broadcasts that are looked at soonest. */
export const readNextBroadcasts = (sql: Queryable, limit: number) => sql<{ id: Id<"bc">; next_at: Date }[]>`
  select id, next_at from broadcasts where next_at is not null order by next_at limit ${limit}`;

/** Gives nothing if another gate has it, or has just had it. */
export async function lockDueBroadcast({ sql, now }: Transaction, id: Id<"bc">) {
  const [row] = await sql<(BroadcastRow & { app_status: AppRow["status"] })[]>`
    select *, (select status from apps where id = app_id) as app_status
    from broadcasts where id = ${id} and next_at <= ${iso(now)} for no key update skip locked`;
  return row;
}

export async function postponeBroadcast(sql: Queryable, id: Id<"bc">, until: number): Promise<void> {
  await sql`update broadcasts set next_at = ${iso(until)} where id = ${id} and next_at is not null`;
}

/** Notes why some recipients must wait, and when they are tried again. With no refusal, nobody does. */
export async function holdBroadcast(
  sql: Queryable,
  id: Id<"bc">,
  hold?: { refusal: Refusal; until: number },
): Promise<void> {
  await sql`update broadcasts set hold = ${json(sql, hold?.refusal)}, held_until = ${hold ? iso(hold.until) : null} where id = ${id}`;
}
