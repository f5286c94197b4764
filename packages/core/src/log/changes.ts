// The log only grows, apart from these changes to events that are already in it.

import type { Content } from "@switchboard/shared/contract/content";
import type { Id } from "@switchboard/shared/contract/ids";
import { MIB } from "@switchboard/shared/contract/limits";
import type { Message } from "@switchboard/shared/contract/resources";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { type Erasure, isErasedBy } from "../erasures/erasures.ts";
import { idsOf } from "../retention/hooks.ts";
import { scrubEvent } from "./events.ts";
import { emptyTail } from "./tail.ts";

const SCRUB_BATCH = 500;

const SCRUB_BYTES = 2 * MIB;

export const moveEvents = (sql: Queryable, from: Id<"conv">, into: Id<"conv">) =>
  sql`update events set conversation_id = ${into} where conversation_id = ${from}`;

/** Rewrites the `message.received` events of messages that a person took back, and gives the contents that they had. */
export async function replaceLoggedMessages(tx: Transaction, scope: Scope, messages: Message[], since: string) {
  const { sql } = tx;
  const events = await sql<{ id: string; body: string }[]>`
    select id, body from events
    where conversation_id = ${messages[0]?.conversation ?? ""} and id > ${`evt_${since}`} and as_filter(type = 'message.received')
      and body::json #>> '{data,message,id}' = any(${idsOf(messages)}::text[])`;
  const replaced: Content[] = [];
  for (const { id, body } of events) {
    const event = JSON.parse(body);
    replaced.push(event.data.message.content);
    event.data.message = messages.find((it) => it.id === event.data.message.id);
    await sql`update events set body = ${JSON.stringify(event)} where ${inScope(sql, scope)} and id = ${id}`;
  }
  tx.afterCommit(() => emptyTail(tx.runtime));
  return replaced;
}

/** The next events of an erased conversation or writer, as they were. With `isFull`, more may follow. */
export async function readEventsToScrub(sql: Queryable, erasure: Erasure) {
  const events = await sql<{ id: string; body: string }[]>`
    select id, body from (
      select id, body, sum(octet_length(body)) over (order by id rows unbounded preceding) - octet_length(body) as earlier
      from events where ${isErasedBy(sql, erasure)} and id > ${erasure.done_to} order by id limit ${SCRUB_BATCH}) it
    where earlier < ${SCRUB_BYTES}::int order by id`;
  const bytes = events.reduce((sum, { body }) => sum + Buffer.byteLength(body), 0);
  return { events, isFull: events.length === SCRUB_BATCH || bytes >= SCRUB_BYTES };
}

/** The events keep their places, so that no reader meets a gap. */
export async function scrubEvents(sql: Queryable, erasure: Erasure, events: { id: string; body: string }[]) {
  const ids = idsOf(events);
  await sql`
    update events set body = (${events.map(({ body }) => scrubEvent(body))}::text[])[array_position(${ids}::text[], id)]
    where ${isErasedBy(sql, erasure)} and id > ${erasure.done_to} and id <= ${ids.at(-1) ?? ""}
      and array_position(${ids}::text[], id) is not null`;
}
