import type { ChannelFailure, KnownSender } from "../channel.ts";
import { readCredentials } from "./credentials.ts";
import type { Cursor } from "./cursor.ts";
import { toFailure } from "./failures.ts";
import { queryAllRows } from "./query.ts";
import type { Relay } from "./relay.ts";

/**
 * A relay has no lasting name: its tunnel's address changes at a restart, and its handle with the newest chat. So a line
 * is known by its last message, which only its own Mac has in that very row, or else by its address.
 */
export async function recognize<T extends KnownSender>(
  relay: Relay,
  url: string,
  lines: T[],
): Promise<T[] | ChannelFailure> {
  const lastOf = ({ cursor }: T) => (cursor ? (JSON.parse(cursor) as Cursor).last : undefined);
  const ids = lines.flatMap((line) => (lastOf(line)?.guid && lastOf(line)?.id) || []);
  const where = [{ statement: "message.ROWID IN (:...ids)", args: { ids } }];
  const answer = ids.length > 0 ? await queryAllRows(relay, { where }) : undefined;
  if (answer && answer.kind !== "ok") return toFailure(answer);
  const isThere = (last?: Cursor["last"]) =>
    answer?.data.some(({ originalROWID, guid }) => originalROWID === last?.id && guid === last.guid);
  const byRow = lines.filter((line) => isThere(lastOf(line)));
  return byRow.length > 0 ? byRow : lines.filter(({ credentials }) => readCredentials(credentials).url === url);
}
