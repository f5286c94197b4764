import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/store/database";
import type { MessageRow } from "@switchboard/shared/store/messages";
import { groupBy } from "@switchboard/shared/util/collections";

const LOOK_BACK = 30;

export const isMenu = (message: MessageRow) => message.plan?.some(({ numbered }) => numbered) === true;

/**
 * For each conversation, the numbered buttons that a bare "2" answers: the last of the agent's latest run of messages.
 * Once the agent has gone on to something else, a number is only a number.
 */
export async function findOpenMenus(sql: Queryable, conversations: Id<"conv">[]): Promise<Map<Id<"conv">, MessageRow>> {
  const menus = new Map<Id<"conv">, MessageRow>();
  if (conversations.length === 0) return menus;
  // A scheduled message counts from when it fell due.
  const recent = await sql<MessageRow[]>`
    select m.* from unnest(${[...new Set(conversations)]}::text[]) c(id), lateral (
      select * from (
        (select * from messages where conversation_id = c.id and send_at is null order by id desc limit ${LOOK_BACK})
        union all
        (select * from messages where conversation_id = c.id and send_at is not null and scheduled is null
          order by send_at desc limit ${LOOK_BACK})) it
      order by coalesce(send_at, created_at) desc, id desc limit ${LOOK_BACK}) m
    order by coalesce(m.send_at, m.created_at) desc, m.id desc`;
  for (const [conversation, newestFirst] of groupBy(recent.filter(mayBeOnScreen), (row) => row.conversation_id)) {
    const runEnd = newestFirst.findIndex(({ direction }) => direction === "out");
    const found = newestFirst.slice(Math.max(runEnd, 0)).find((row) => row.direction === "in" || isMenu(row));
    if (found && isMenu(found)) menus.set(conversation, found);
  }
  return menus;
}

/** A menu may be answered before its gate has recorded it as sent. */
function mayBeOnScreen(message: MessageRow): boolean {
  const { status, content, error } = message;
  if (status === "queued" || error?.channel_code === "delivery_unknown") return isMenu(message);
  return ["received", "sent", "delivered", "read"].includes(status) && content.type !== "reaction";
}
