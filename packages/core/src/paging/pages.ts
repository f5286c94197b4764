import { errors } from "@switchboard/shared/contract/errors";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { readInOrder } from "@switchboard/shared/postgres/planner";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import type { Fragment } from "postgres";
import type { Bulky, Reader } from "./page-room.ts";

export interface Page<T> {
  data: T[];
  has_more: boolean;
}

export function mapPage<T, U>({ data, has_more }: Page<T>, present: (row: T) => U): Page<U> {
  return { data: data.map(present), has_more };
}

export interface PageRequest {
  limit: number;
  after?: string;
  before?: string;
}

export interface List {
  table: string;
  prefix: string;
  scope: Scope;
  /** The rows that the list can hold, if not those of `scope`. A cursor must be one of them, or have been. */
  holds?: Fragment;
  /** Narrows the page, though not the cursors that are valid. */
  filter?: Fragment;
  /** A filter that has an index of its own. Each value is read from that in order, and they are merged. */
  anyOf?: { column: string; values: string[] };
  bulky?: Bulky & Reader;
  oldestFirst?: boolean;
  /** Gives the last page, as `before` would from beyond the list's end. */
  fromEnd?: boolean;
  /** Throws for a cursor that is not valid, in place of the usual check. */
  check?(param: "after" | "before", id: string): Promise<unknown>;
}

export async function readPage<Row extends object>(sql: Queryable, list: List, query: PageRequest): Promise<Page<Row>> {
  const { after, before, limit } = query;
  if (after && before) throw errors.invalid("before", "cannot be used together with `after`", "Send one of the two.");
  const cursor = after ?? before;

  const backward = Boolean(before || list.fromEnd);
  const ascending = Boolean(list.oldestFirst) !== backward;
  const beyond = cursor ? (ascending ? sql`and id > ${cursor}` : sql`and id < ${cursor}`) : sql``;
  const way = ascending ? sql`asc` : sql`desc`;
  const matching = sql`
    select * from ${sql(list.table)} where ${list.holds ?? inScope(sql, list.scope)} ${list.filter ?? sql``} ${beyond}`;
  // Sorting by the column is what keeps the plan on its index: the planner takes every value for a common one.
  const merged = ({ column, values }: NonNullable<List["anyOf"]>) => sql`
    select it.* from unnest(${[...new Set(values)]}::text[]) wanted(value), lateral (
      ${matching} and by_key(${sql(column)}, wanted.value) order by ${sql(column)} ${way}, id ${way} limit ${limit + 1}) it`;
  const page = sql`${list.anyOf ? merged(list.anyOf) : matching} order by id ${way} limit ${limit + 1}`;
  const { bulky } = list;
  const avoidsSort = list.anyOf !== undefined;
  const wanted = { app: list.scope.app_id, page, order: sql`id ${way}`, limit, avoidsSort };
  const cut = (found: Row[]) => ({ data: found.slice(0, limit), has_more: found.length > limit });
  const { data, has_more } = bulky
    ? await bulky.pageRoom.read<Row>(sql, wanted, bulky)
    : cut(await readInOrder(sql, sql<Row[]>`${page}`, avoidsSort));
  // Checked last, so that retention cannot open a gap between the check and the page.
  const param = after ? "after" : "before";
  if (cursor) await (list.check ? list.check(param, cursor) : checkCursor(sql, list, param, cursor));
  return { data: backward ? data.reverse() : data, has_more };
}

async function checkCursor(sql: Queryable, list: List, param: string, id: string): Promise<void> {
  const [held] = await sql`
    select from ${sql(list.table)} where id = ${id} and ${list.holds ?? inScope(sql, list.scope)}
    union all select from removed_ids where id = ${id} and ${inScope(sql, list.scope)}`;
  if (!id.startsWith(`${list.prefix}_`) || !(held || (await mayHaveAgedOut(sql, list, id)))) throw unknownCursor(param);
}

/** Retention keeps no list of what it removed, so any id from between the app's making and the horizon passes. */
async function mayHaveAgedOut(sql: Queryable, { scope }: List, id: string): Promise<boolean> {
  const ulid = /^[a-z]+_([0-9A-HJKMNP-TV-Z]{26})$/.exec(id)?.[1];
  // Six characters tell the time to 17 minutes, which allows for clocks that differ.
  if (!ulid || ulid < scope.app_id.slice("app_".length, "app_".length + 6)) return false;
  return (await sql`select from retention where horizon > ${ulid}`).length > 0;
}

export const unknownCursor = (param: string) =>
  errors.invalid(param, "is not the id of an item in this list", "Use an id that this list gave to this app and mode.");

/** Keeps the ids of deleted items valid as cursors. */
export async function rememberRemoved(sql: Queryable, scope: Scope, ids: string[]): Promise<void> {
  await sql`
    insert into removed_ids select id, ${scope.app_id}, ${scope.livemode}::boolean from unnest(${ids}::text[]) id
    on conflict do nothing`;
}
