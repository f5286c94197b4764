import type { EventType } from "@switchboard/shared/contract/events";
import { type Id, timePart } from "@switchboard/shared/contract/ids";
import { MINUTE } from "@switchboard/shared/contract/limits";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import type { Runtime } from "@switchboard/shared/runtime/runtime";

// A key has a bookmark per event type, so waiting for one type never skips another. They are in Postgres because
// the next call may reach another process, and Redis may be lost.

interface BookmarkOwner {
  key: { id: Id<"key"> };
  scope: Scope;
}

/** Covers a person who joined and wrote while the client was being set up, without replaying an old app's log. */
const LOOK_BACK_MS = 10 * MINUTE;

/** Fixes where a key starts to read, if this is its first tool call. */
export async function openBookmarks({ sql, clock }: Runtime, { key, scope }: BookmarkOwner): Promise<void> {
  await sql`
    insert into mcp_bookmarks (key_id, type, event_id)
    select ${key.id}, '', coalesce((
      select id from events where ${inScope(sql, scope)} and id < ${`evt_${timePart(clock.now() - LOOK_BACK_MS)}`}
      order by id desc limit 1), '')
    where not exists (select from mcp_bookmarks where key_id = ${key.id} and type = '')
    on conflict do nothing`;
}

/** For each type, the id up to which the key has been given its events. */
export async function readBookmarks({ sql }: Runtime, { key }: BookmarkOwner): Promise<(type: EventType) => string> {
  const rows = await sql<{ type: string; event_id: string }[]>`
    select type, event_id from mcp_bookmarks where key_id = ${key.id}`;
  const marks = new Map(rows.map((row) => [row.type, row.event_id]));
  return (type) => marks.get(type) ?? marks.get("") ?? "";
}

/** A bookmark only moves forward. */
export async function moveBookmarks({ sql }: Runtime, { key }: BookmarkOwner, types: EventType[], id: string) {
  await sql`
    insert into mcp_bookmarks (key_id, type, event_id)
    select key_id, wanted, greatest(event_id, ${id}) from mcp_bookmarks, unnest(${types}::text[]) wanted
    where key_id = ${key.id} and type = '' order by wanted
    on conflict (key_id, type) do update set event_id = excluded.event_id
    where mcp_bookmarks.event_id < excluded.event_id`;
}
