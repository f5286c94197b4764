import type { Answer, Command } from "@switchboard/shared/commands/command";
import { byPrimaryKey } from "@switchboard/shared/store/database";
import { answerRepeat, findRecords, type RecordKey, recordKey } from "@switchboard/shared/store/idempotency";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { extend } from "@switchboard/shared/util/collections";

export function idempotencyKeyOf({ scope, idempotency }: Command): RecordKey | undefined {
  return idempotency && extend(scope, { key: idempotency.key });
}

/**
 * Gives the answer for a command that repeats an earlier one, or that its caller has given up on.
 * Read without locks: a race ends in a unique violation and a second look.
 */
export async function readHistory(
  { sql, now }: Transaction,
  commands: Command[],
): Promise<(command: Command) => Answer | undefined> {
  const keys = commands.flatMap((command) => idempotencyKeyOf(command) ?? []);
  const replyKeys = commands.flatMap(({ replyKey }) => replyKey ?? []);
  // Nobody gives up on a reply, so its own ids need no look.
  const ids = commands.flatMap(({ sends, replyKey }) => (replyKey ? [] : sends.map(({ id }) => id)));
  const [records, taken] = await Promise.all([
    findRecords(sql, keys, now),
    sql<{ name: string }[]>`
      select reply_key as name from messages where reply_key = any(${replyKeys}::text[]) and reply_key is not null
      union all select id from messages where id = any(${ids}::text[]) and ${byPrimaryKey(sql)}`,
  ]);
  const settled = new Set(taken.map(({ name }) => name));

  return (command) => {
    const { replyKey, sends, idempotency } = command;
    const key = idempotencyKeyOf(command);
    const record = key && records.get(recordKey(key));
    if (record && idempotency) return { messages: [], ...answerRepeat(record, idempotency.fingerprint) };
    return (replyKey ? settled.has(replyKey) : sends.some(({ id }) => settled.has(id))) ? { messages: [] } : undefined;
  };
}
