import type { Answer, Command } from "@switchboard/shared/commands/command";
import type { Id } from "@switchboard/shared/contract/ids";
import { answerRepeat, findRecords, type RecordKey, recordKey } from "@switchboard/shared/store/idempotency";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { indexBy } from "@switchboard/shared/util/collections";

/** What earlier commands left behind. Read without locks: a race ends in a unique violation and a second look. */
export interface History {
  /** The answer to a command that repeats an earlier one, or that its caller has given up on. */
  answerTo(command: Command): Answer | undefined;
  conversationOf(message: Id<"msg">): Id<"conv"> | undefined;
}

export function idempotencyKeyOf({ scope, idempotency }: Command): RecordKey | undefined {
  return idempotency && { ...scope, key: idempotency.key };
}

export async function readHistory({ sql, now }: Transaction, commands: Command[]): Promise<History> {
  const replyKeys = commands.flatMap(({ replyKey }) => replyKey ?? []);
  // Nobody gives up on a reply, so its own ids need no look.
  const messageIds = commands.flatMap(({ sends, replyKey }) =>
    sends.flatMap(({ id, reply_to }) => [...(replyKey ? [] : [id]), ...(reply_to ? [reply_to] : [])]),
  );
  const [records, replies, messages] = await Promise.all([
    findRecords(
      sql,
      commands.flatMap((command) => idempotencyKeyOf(command) ?? []),
      now,
    ),
    replyKeys.length === 0
      ? []
      : sql<{ reply_key: string }[]>`
          select reply_key from messages where reply_key = any(${replyKeys}::text[]) and reply_key is not null`,
    messageIds.length === 0
      ? []
      : sql<{ id: Id<"msg">; conversation_id: Id<"conv"> }[]>`
          select id, conversation_id from messages where id = any(${messageIds}::text[])`,
  ]);
  const messageById = indexBy(messages, ({ id }) => id);
  const replied = new Set(replies.map(({ reply_key }) => reply_key));

  return {
    answerTo(command) {
      const { replyKey, sends, idempotency } = command;
      const key = idempotencyKeyOf(command);
      const record = key && records.get(recordKey(key));
      if (record && idempotency) return { messages: [], ...answerRepeat(record, idempotency.fingerprint) };
      const settled = replyKey ? replied.has(replyKey) : sends.some(({ id }) => messageById.has(id));
      return settled ? { messages: [] } : undefined;
    },
    conversationOf: (id) => messageById.get(id)?.conversation_id,
  };
}
