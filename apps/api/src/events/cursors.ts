import { errors } from "@switchboard/shared/contract/errors";
import { idSchema } from "@switchboard/shared/contract/ids";
import type { Position } from "@switchboard/shared/log/events";
import type { Queryable } from "@switchboard/shared/store/database";
import { inScope, type Scope } from "@switchboard/shared/store/scope";
import * as v from "valibot";
import { unknownCursor } from "../http/paging.ts";
import { readStart } from "./queries.ts";

const EventId = idSchema("evt");

/** The place that a cursor names. Whoever has read the last event that the log lost has missed nothing. */
export async function findCursor(
  sql: Queryable,
  scope: Scope,
  param: "after" | "before",
  id: string,
): Promise<Position> {
  const [held] = await sql<Position[]>`select seq::float8, id from events where ${inScope(sql, scope)} and id = ${id}`;
  if (held) return held;
  const start = await readStart(sql, scope);
  if (param === "after" && id === start.id) return start;
  throw v.is(EventId, id) && id <= start.id ? errors.cursorExpired(param) : unknownCursor(param);
}
