import type { Content } from "@switchboard/shared/contract/content";
import type { Id } from "@switchboard/shared/contract/ids";
import { SECOND } from "@switchboard/shared/contract/limits";
import type { Queryable } from "@switchboard/shared/store/database";
import type { MessageRow } from "@switchboard/shared/store/messages";
import { groupBy } from "@switchboard/shared/util/collections";

const LOOK_BACK = 30;
/** How far a channel's clock, which may count whole seconds, can be behind ours. */
const CLOCK_SKEW_MS = 5 * SECOND;

export const isMenu = (message: MessageRow) => message.plan?.some(({ numbered }) => numbered) === true;

/** An answer to a menu, or a number that missed. Either leaves the menu open. */
export const isPick = (content: Content) =>
  content.type === "button_reply" || (content.type === "text" && /^#?\d{1,2}\.?$/.test(content.text));

const shownAt = ({ left_at, send_at, created_at }: MessageRow) => (left_at ?? send_at ?? created_at).getTime();

/** A channel may deliver a message late, and it cannot answer what was shown after it was written. */
export const wasShownBy = (menu: MessageRow, writtenAt = Number.POSITIVE_INFINITY) =>
  shownAt(menu) <= writtenAt + CLOCK_SKEW_MS;

/**
 * For each conversation, the numbered buttons that a bare "2" answers. Once either side has said anything else,
 * a number is only a number.
 */
export async function findOpenMenus(sql: Queryable, conversations: Id<"conv">[]): Promise<Map<Id<"conv">, MessageRow>> {
  const menus = new Map<Id<"conv">, MessageRow>();
  if (conversations.length === 0) return menus;
  // A scheduled message counts from when it fell due. One that a gate is sending may be on the screen already.
  const recent = await sql<(MessageRow & { is_leaving: boolean })[]>`
    select m.*, m.status = 'queued' and exists (
      select from lanes where name = c.id and (owner is not null or interrupted)
        and m.id = (select item ->> 'message' from lane_items where lane = name order by position limit 1)) as is_leaving
    from unnest(${[...new Set(conversations)]}::text[]) c(id), lateral (
      select * from (
        (select * from messages where conversation_id = c.id and send_at is null order by id desc limit ${LOOK_BACK})
        union all
        (select * from messages where conversation_id = c.id and send_at is not null and scheduled is null
          order by send_at desc limit ${LOOK_BACK})) it
      order by coalesce(send_at, created_at) desc, id desc limit ${LOOK_BACK}) m
    order by coalesce(m.send_at, m.created_at) desc, m.id desc`;
  const shown = recent.filter((row) => (row.is_leaving || hasLeft(row)) && row.content.type !== "reaction");
  for (const [conversation, newestFirst] of groupBy(shown, (row) => row.conversation_id)) {
    const last = newestFirst.find(({ direction, content }) => direction === "out" || !isPick(content));
    if (last && isMenu(last)) menus.set(conversation, last);
  }
  return menus;
}

function hasLeft({ status, error, parts }: MessageRow): boolean {
  const isWhole = ["received", "sent", "delivered", "read"].includes(status);
  return isWhole || error?.channel_code === "delivery_unknown" || (status !== "unsent" && Boolean(parts?.ids.length));
}
