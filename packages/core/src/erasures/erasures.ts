import type { Id } from "@switchboard/shared/contract/ids";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import type { Scope } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { idsOf, type RemovedConversation } from "../retention/hooks.ts";

// A long history is removed in batches, after its erasure has been answered. Until then, reads hide it with these.

/** Whether a message or an event is being erased, with its conversation or with its writer. */
export const isBeingErased = (sql: Queryable) => sql`(
  conversation_id in (select conversation_id from erasures) or coalesce(from_id, '') in (select conversation_id from erasures))`;

export interface Erasure extends Scope {
  /** A contact's id here stands for all that they wrote in groups. */
  conversation_id: Id<"conv">;
  sender_id: Id<"snd">;
  step: "messages" | "events" | "answers";
  done_to: string;
}

export const isOfWriter = ({ conversation_id }: Erasure) => conversation_id.startsWith("ct_");

/** Whether a message or an event falls under this erasure. */
export const isErasedBy = (sql: Queryable, erasure: Erasure) =>
  sql`${isOfWriter(erasure) ? sql`from_id` : sql`conversation_id`} = ${erasure.conversation_id}`;

/** Gives the erasure's id, or nothing if the contact has written in no group. */
export async function addWriterErasure(sql: Queryable, { id, app_id, livemode }: Scope & { id: Id<"ct"> }) {
  const added = await sql<{ id: Id<"conv"> }[]>`
    insert into erasures (conversation_id, app_id, livemode, sender_id)
    select ${id}, ${app_id}, ${livemode}::boolean, ''
    where exists (select from messages where from_id = ${id}) or exists (select from events where from_id = ${id})
    returning conversation_id as id`;
  return idsOf(added);
}

export async function addErasures(sql: Queryable, conversations: Omit<RemovedConversation, "recipient">[]) {
  const erased = conversations.map(({ id, app_id, livemode, sender_id }) => ({ id, app_id, livemode, sender_id }));
  await sql`
    insert into erasures (conversation_id, app_id, livemode, sender_id)
    select * from json_to_recordset(${rows(sql, erased)}) c(id text, app_id text, livemode boolean, sender_id text)`;
}

export const hasErasures = async (sql: Queryable) => (await sql`select from erasures limit 1`).length > 0;

export async function lockErasure({ sql }: Transaction, conversation: Id<"conv">): Promise<Erasure | undefined> {
  return (await sql<Erasure[]>`select * from erasures where conversation_id = ${conversation} for update`)[0];
}

/** At random, so that neither a long erasure nor a failing one keeps the others waiting. */
export async function lockAnyErasure({ sql }: Transaction): Promise<Erasure | undefined> {
  return (await sql<Erasure[]>`select * from erasures order by random() limit 1 for update skip locked`)[0];
}

export async function saveErasure({ sql }: Transaction, { conversation_id, step, done_to }: Erasure): Promise<void> {
  await sql`update erasures set step = ${step}, done_to = ${done_to} where conversation_id = ${conversation_id}`;
}

export async function finishErasure({ sql }: Transaction, { conversation_id }: Erasure): Promise<void> {
  await sql`delete from erasures where conversation_id = ${conversation_id}`;
}
