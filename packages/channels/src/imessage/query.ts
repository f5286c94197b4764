import type { Relay, RelayFailure } from "./relay.ts";
import { type Row, toRow } from "./rows.ts";

/** The relay joins these with AND and hands them to SQLite, adding no brackets. */
export interface Condition {
  statement: string;
  args: Record<string, unknown>;
}

interface Query {
  where?: Condition[];
  /** By the date of creation, as is `sort`. */
  after?: number;
  sort?: "ASC" | "DESC";
  limit?: number;
  offset?: number;
}

export const OURS: Condition = { statement: "message.is_from_me = :ours", args: { ours: 1 } };

const MAX_PAGES = 100;

/** Rows that cannot be read are given apart, so that they hold up no others. */
export type Rows = { kind: "ok"; data: Row[]; unreadable: unknown[]; more: boolean } | RelayFailure;

/** One page. A row that is not yet linked to a chat is left out. */
export async function queryRows(relay: Relay, query: Query): Promise<Rows> {
  const body = {
    with: ["chat", "attachment", "attributed-body"],
    convertAttachments: false,
    sort: "ASC",
    limit: 1000,
    ...query,
  };
  const answer = await relay.call<unknown>("POST", "/message/query", { body });
  if (answer.kind !== "ok") return answer;
  const { data: given, total } = answer;
  if (!Array.isArray(given)) return { kind: "lost", reason: "an answer that is not a list of messages", written: true };
  const data = given.flatMap((row) => toRow(row) ?? []);
  const count = given.length;
  const more = total === undefined ? count >= body.limit : count > 0 && (query.offset ?? 0) + count < total;
  return { kind: "ok", data, unreadable: count > data.length ? given.filter((row) => !toRow(row)) : [], more };
}

export async function queryAllRows(relay: Relay, query: Query): Promise<Rows> {
  const data: Row[] = [];
  const unreadable: unknown[] = [];
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await queryRows(relay, { ...query, offset: data.length + unreadable.length });
    if (page.kind !== "ok") return page;
    data.push(...page.data);
    unreadable.push(...page.unreadable);
    if (!page.more) return { ...page, data, unreadable };
  }
  return { kind: "lost", reason: "a list of messages that does not end", written: true };
}
