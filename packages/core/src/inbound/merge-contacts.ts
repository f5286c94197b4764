import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { ConversationRow } from "../conversations/conversations.ts";
import { absorbConversation, reassignConversations } from "../conversations/readdress.ts";
import { anyLaneExists } from "../lanes/manage.ts";
import { inboundLaneName } from "../lanes/names.ts";
import { SUBJECTS } from "../lifecycle/subjects.ts";
import { absorbContact, type ContactRow } from "../people/contacts.ts";
import { canMergeTurns, mergeTurns } from "../turns/merge.ts";
import { stateKey } from "../turns/state.ts";
import { type ConversationRef, lockStates, statesIn } from "../turns/store.ts";

/** Moves all of `other` to `kept`. Gives false, having changed nothing, while work is under way that names `other`. */
export async function mergeContacts(tx: Transaction, kept: ContactRow, other: ContactRow): Promise<boolean> {
  const { sql } = tx;
  const both = [kept.id, other.id];
  const [contacts, conversations] = await sql.batch([
    sql`select from contacts where id = any(${both}::text[]) order by id for update`,
    sql<ConversationRow[]>`select * from conversations where contact_id = any(${both}::text[]) order by id for update`,
  ]);
  if (contacts.count < 2) return false;
  const pairs = conversations.flatMap((from) => {
    const into = conversations.find(
      (it) => it.contact_id === kept.id && it.sender_id === from.sender_id && it.topic === from.topic,
    );
    return from.contact_id === other.id && into ? { from, into } : [];
  });
  const known = await lockStates(tx, conversations);
  const writers = pairs.flatMap(({ from, into }) =>
    statesIn(known, from.id).map((state) => ({ state, into: { ...into, writer: state.row.writer } })),
  );
  const states = await lockStates(
    tx,
    writers.map(({ into }) => into),
  );
  const stateOf = ({ id, writer }: ConversationRef) => states.get(stateKey(id, writer));
  const lanes = pairs.flatMap(({ from }) => [from.id, inboundLaneName(from.id)]);
  if (await anyLaneExists(sql, lanes)) return false;
  for (const { state, into } of writers) if (!(await canMergeTurns(sql, stateOf(into), state))) return false;
  for (const { state, into } of writers) await mergeTurns(tx, stateOf(into), state);

  for (const { from, into } of pairs) {
    for (const subject of SUBJECTS) await subject.merge?.(sql, from.id, into.id);
    await absorbConversation(sql, into, from);
  }
  await reassignConversations(sql, other.id, kept.id);
  await absorbContact(sql, kept, other);
  return true;
}
