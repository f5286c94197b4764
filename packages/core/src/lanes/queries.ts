// Other folders never name the lane tables. They put these fragments into their own queries.

import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Fragment } from "postgres";
import { inboundLaneName } from "./names.ts";

type Name = string | Fragment;

/** Whether the lane has any work. */
export const laneExists = (sql: Queryable, name: Name) => sql`exists (select from lanes where name = ${name} offset 0)`;

/** The lane's items, as a table of `position` and `item`. */
export const itemsOf = (sql: Queryable, name: Name) =>
  sql`(select position, item from lane_items where lane = ${name})`;

/** The JSON of the lane's first item, or null. */
export const firstItem = (sql: Queryable, name: Name) =>
  sql`(select item from lane_items where lane = ${name} order by position limit 1)`;

/** The first item, if a worker holds it or died holding it. Its call may have been made. */
export const itemInHand = (sql: Queryable, name: Name) =>
  sql`(select ${firstItem(sql, sql`name`)} from lanes where name = ${name} and (owner is not null or interrupted))`;

/** The name of a conversation's inbound lane. */
export const inboundLaneOf = (sql: Queryable, conversation: Fragment) => sql`${conversation} || ${inboundLaneName("")}`;

export async function anyLaneExists(sql: Queryable, names: string[]): Promise<boolean> {
  return (await sql`select from lanes where name = any(${names}::text[])`).count > 0;
}

/** The items of a conversation's inbound lane that one writer sent. In a direct chat the writer is ''. */
export const waitingFrom = (sql: Queryable, conversation: Fragment, writer: Fragment) => sql`(
  select item from lane_items
  where lane = ${inboundLaneOf(sql, conversation)} and coalesce(item #>> '{writer,id}', '') = ${writer}
    and item #>> '{writer,quiet}' is null)`;
