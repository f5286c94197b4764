import type { Id } from "@switchboard/shared/contract/ids";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import type { Scope } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { RemovedConversation } from "../retention/hooks.ts";

// A long history is removed in batches, after its erasure has been answered. Until then, reads hide it with these.

/** Whether the row's `conversation_id` is being erased. */
export const isBeingErased = (sql: Queryable) => sql`(conversation_id in (select conversation_id from erasures))`;

export interface Erasure extends Scope {
  conversation_id: Id<"conv">;
  sender_id: Id<"snd">;
  step: "messages" | "events" | "answers";
  done_to: string;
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
