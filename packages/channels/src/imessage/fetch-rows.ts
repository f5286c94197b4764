import type { Cursor } from "./cursor.ts";
import { type Condition, queryAllRows, queryRows, type Rows } from "./query.ts";
import type { Answer, Relay } from "./relay.ts";
import type { Row } from "./rows.ts";

const BATCH = 200;

/** The rows from the cursor's last one on, that one included. With `more`, only those below `end`. */
export async function fetchNew(relay: Relay, { last }: Cursor): Promise<Rows & { end?: number }> {
  const from = { statement: "message.ROWID >= :first", args: { first: last.id } };
  const page = await queryRows(relay, { where: [from], limit: BATCH });
  if (page.kind !== "ok" || !page.more) return page;

  // Pages go by date, so one may lack rows below its highest id. A range of ids lacks none.
  const ids = page.data.map((row) => row.originalROWID).filter((id) => id > last.id);
  const end = (ids.length > 0 ? Math.min(...ids) : last.id) + BATCH;
  const range = await queryAllRows(relay, { where: [from, { statement: "message.ROWID < :end", args: { end } }] });
  return range.kind === "ok" ? { ...range, more: true, end } : range;
}

/** The older rows that have news. SQLite picks them, so that a quiet line costs the Mac next to nothing. */
export async function fetchChanged(relay: Relay, cursor: Cursor): Promise<Answer<Row[]>> {
  const readOrFailed = "message.date_read > 0 OR message.error > 0";
  const lists: [name: string, ids: number[], test?: string][] = [
    ["open", [...cursor.open, ...cursor.recent].map(([id]) => id)],
    ["undelivered", cursor.undelivered, `message.is_delivered = 1 OR message.date_delivered > 0 OR ${readOrFailed}`],
    ["unread", cursor.unread, readOrFailed],
    ["editable", cursor.editable.map(([id]) => id), "message.date_edited > 0"],
  ];
  const asked = lists.filter(([, ids]) => ids.length > 0);
  if (asked.length === 0) return { kind: "ok", data: [] };
  const terms = asked.map(([name, , test]) => `message.ROWID IN (:...${name})${test ? ` AND (${test})` : ""}`);
  const any: Condition = {
    statement: `(${terms.join(" OR ")})`,
    args: Object.fromEntries(asked.map(([name, ids]) => [name, ids])),
  };
  return queryAllRows(relay, { where: [any] });
}
