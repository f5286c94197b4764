import type { Person } from "@switchboard/channels/inbound";
import type { Id } from "@switchboard/shared/contract/ids";
import { MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { groupBy } from "@switchboard/shared/util/collections";

// Two agents in one group would answer each other for ever, so the talk of one that keeps answering ours stops waking it.

/** An exchange is a send of ours and the other's next message within `withinMs`. */
const LIMITS = {
  bot: { exchanges: 3, withinMs: 10 * MINUTE },
  /** Where the channel does not say who is a bot, the limit is one that people hardly reach. */
  anyone: { exchanges: 20, withinMs: 30 * SECOND },
};
const LOOK_BACK = 200;

/** A message of the conversation. `writer` is null for ours. */
interface Said {
  conversation_id: Id<"conv">;
  writer: string | null;
  is_bot: boolean | null;
  created_at: Date;
}

/** Reads these conversations' latest messages, and gives a test of whether a writer's next would prolong a loop. */
export async function readLoops({ sql, now }: Transaction, conversations: Id<"conv">[]) {
  const recent =
    conversations.length === 0
      ? []
      : await sql<Said[]>`
          select m.conversation_id, t.recipient as writer, t.is_bot, m.created_at
          from unnest(${[...new Set(conversations)]}::text[]) c(id)
          cross join lateral (
            select id, conversation_id, from_id, created_at from messages where by_key(conversation_id, c.id)
            order by conversation_id desc, id desc limit ${LOOK_BACK}) m
          left join lateral (select recipient, is_bot from contacts where id = m.from_id limit 1) t on true
          order by m.id desc`;
  const newestFirst = groupBy(recent, ({ conversation_id }) => conversation_id);
  return (conversation: Id<"conv">, author: Person): boolean => {
    const { exchanges, withinMs } = author.isBot ? LIMITS.bot : LIMITS.anyone;
    let [count, answeredAt]: [number, number | undefined] = [0, now];
    for (const { writer, is_bot, created_at } of newestFirst.get(conversation) ?? []) {
      if (writer !== null) {
        if (author.isBot ? !is_bot : writer !== author.recipient) return false;
        answeredAt = created_at.getTime();
      } else if (answeredAt !== undefined) {
        if (answeredAt - created_at.getTime() > withinMs) return false;
        if (++count >= exchanges) return true;
        answeredAt = undefined;
      }
    }
    return false;
  };
}
