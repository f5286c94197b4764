import type { Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { type Transaction, transact } from "@switchboard/shared/runtime/transaction";
import { conversationIdsOf } from "../conversations/subject.ts";
import { rememberRemoved } from "../paging/pages.ts";
import type { ContactRow } from "../people/contacts.ts";
import { idsOf, type Subject } from "../retention/hooks.ts";
import { deleteAll, walk } from "../retention/pass.ts";

const TURNS_AT_ONCE = 1000;

/** Turns and their states go with their conversation, by their foreign keys. */
export const turns: Subject = {
  tables: ["turns", "turn_states", "turn_takers"],
  retain: (pass) =>
    walk(pass, { table: "turns", key: "id", below: `turn_${pass.horizon}` }, (ids) =>
      pass.batch(
        ({ sql }) => sql`
          delete from turns where id = any(array(select id from turns where id = any(${ids}::text[]) for update skip locked))`,
      ),
    ),
  removeConversations: (pass, conversations) => deleteAll(pass, "turns", "conversation_id", idsOf(conversations)),
};

/** After a restore: what waited in the backup may have been answered since, so it gets no turn. Gives how many did. */
export async function endWaitingTurns({ sql, now }: Transaction): Promise<number> {
  await sql`
    update turns set status = 'expired', expires_at = ${iso(now)}
    where status <> 'answered' and status = 'open' and expires_at > ${iso(now)}`;
  const ended = await sql`
    update turn_states s set waiting_since = null, burst_since = null, heard_at = null, attempts = 0, turn_id = null,
      available_at = ${iso(now)}, answered_to = (select last_id from log_heads where app_id = s.app_id and livemode = s.livemode)
    where waiting_since is not null`;
  return ended.count;
}

/** Comes before `eraseContact`, since a long history has too many turns to go with their conversation in one transaction. */
export async function removeEarlyTurns(runtime: Runtime, contact: ContactRow): Promise<void> {
  for (const conversation of await conversationIdsOf(runtime.sql, contact)) {
    for (let count = TURNS_AT_ONCE; count === TURNS_AT_ONCE; ) {
      count = await transact(runtime, async ({ sql }) => {
        const removed = await sql<{ id: string }[]>`
          delete from turns where id = any(array(
            select id from turns where conversation_id = ${conversation}
            order by id desc offset ${TURNS_AT_ONCE} limit ${TURNS_AT_ONCE}))
          returning id`;
        await rememberRemoved(sql, contact, idsOf(removed));
        return removed.length;
      });
    }
  }
}

/** Keeps the ids of a contact's turns valid as cursors. */
export async function rememberTurnsOf(sql: Queryable, contact: ContactRow): Promise<void> {
  const theirs = await sql<{ id: string }[]>`
    select id from turns where conversation_id = any(array(select id from conversations where contact_id = ${contact.id}))`;
  await rememberRemoved(sql, contact, idsOf(theirs));
}

/** Their turns in groups, which outlive them otherwise. */
export async function deleteTurnsOfWriter(sql: Queryable, contact: ContactRow): Promise<void> {
  const theirs = () => sql`select conversation_id from turn_states where writer = ${contact.id} and writer <> ''`;
  const removed = await sql<{ id: string }[]>`
    delete from turns where conversation_id = any(array(${theirs()})) and writer = ${contact.id} returning id`;
  await sql`delete from turn_states where writer = ${contact.id} and writer <> ''`;
  await rememberRemoved(sql, contact, idsOf(removed));
}
