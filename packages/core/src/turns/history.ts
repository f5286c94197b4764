import type { Id } from "@switchboard/shared/contract/ids";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import { groupBy, uniqueBy } from "@switchboard/shared/util/collections";
import { type MessageRow, withoutPlan } from "../messages/messages.ts";
import type { TurnRow } from "./rows.ts";

/** For each turn, the other messages that the person had written or seen when it opened. Past `maxBytes` it loses its oldest. */
export async function readHistories(
  sql: Queryable,
  turns: TurnRow[],
  maxBytes: number,
): Promise<Map<Id<"turn">, MessageRow[]>> {
  const wanted = uniqueBy(turns, ({ id }) => id)
    .filter(({ history }) => history > 0)
    .map(({ id, conversation_id, writer, history, history_of, messages, created_at }) => {
      return { id, conversation_id, writer, messages, history, history_of, created_at };
    });
  if (wanted.length === 0) return new Map();
  const found = await sql<(MessageRow & { turn: Id<"turn"> })[]>`
    select turn, ${withoutPlan(sql)}
    from read_histories(${rows(sql, wanted)}, ${maxBytes}) with ordinality h(turn, message, nth) join messages on id = message
    order by nth`;
  return groupBy(found, ({ turn }) => turn);
}
