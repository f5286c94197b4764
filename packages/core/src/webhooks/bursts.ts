import type { EventType } from "@switchboard/shared/contract/events";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { uniqueBy } from "@switchboard/shared/util/collections";
import type { ClaimedItem } from "../lanes/claim.ts";
import { inboundLaneName } from "../lanes/names.ts";
import { refreshWebhookStatus } from "../log/changes.ts";
import { BURST_LIMIT, burstEndsAt, takeWithin } from "./merging.ts";

/** How far into a lane to look for messages among events of other types. */
const MAX_ITEMS = 500;

interface Waiting {
  id: Id<"dlv">;
  event_id: Id<"evt">;
  type: EventType;
  from_id: Id<"ct"> | null;
  created_at: Date;
  bytes: number;
  /** Never posted, merged or retried. Any other may have a reply to its name already. */
  untouched: boolean;
}

/** The deliveries of one turn, oldest first. The last carries the others. */
export type Burst = Pick<Waiting, "id" | "event_id">[];

/** The burst that a lane's head begins, or the time to look again if the person may still be writing. */
export async function gatherBurst(
  { sql, clock }: Runtime,
  delivery: Burst[number] & { conversation_id: Id<"conv"> | null },
  { lane }: ClaimedItem<unknown>,
  windowMs: number,
): Promise<{ burst: Burst } | { until: number }> {
  // Read before the lane, so that a download which ends meanwhile shows in one or the other.
  const [downloads, items] = await sql.batch([
    sql`select from lane_head(${inboundLaneName(delivery.conversation_id ?? "")})`,
    sql<Waiting[]>`
      select d.id, d.event_id, d.created_at, e.type, e.from_id, octet_length(e.body) as bytes,
        d.attempts = '[]' and d.burst is null and d.reopened_at is null and d.acked_at is null as untouched
      from items_of(${lane.name}, ${MAX_ITEMS - 1}) i,
      lateral (select * from webhook_deliveries where id = i.item #>> '{}' limit 1) d,
      lateral (select * from events where app_id = d.app_id and livemode = d.livemode and id = d.event_id limit 1) e
      where d.status = 'pending' and d.merged_into is null order by i.position`,
  ]);
  // In a group a burst is one writer's.
  const writer = items.find(({ id }) => id === delivery.id)?.from_id;
  const messages = uniqueBy(items, ({ id }) => id).filter(
    ({ type, from_id }) => type === "message.received" && from_id === writer,
  );
  const burst = takeMergeable(messages);
  const [first, last] = [burst[0], burst.at(-1)];
  if (first?.id !== delivery.id || !last) return { burst: [{ id: delivery.id, event_id: delivery.event_id }] };

  const now = clock.now();
  const canGrow = burst.length === messages.length && burst.length < BURST_LIMIT.messages;
  // The rest of an album may still be on its way from the channel.
  const lastHeard = downloads.length > 0 ? now : last.created_at.getTime();
  const until = burstEndsAt(first.created_at.getTime(), lastHeard, windowMs);
  return canGrow && until > now ? { until } : { burst };
}

function takeMergeable(messages: Waiting[]): Waiting[] {
  const end = messages.findIndex((it, index) => !it.untouched || it.event_id <= (messages[index - 1]?.event_id ?? ""));
  return takeWithin(end < 0 ? messages : messages.slice(0, end), BURST_LIMIT);
}

/** Fixes a burst before its first attempt, unless one of it was skipped meanwhile. The lane must be locked. */
export async function recordBurst(sql: Queryable, burst: Burst): Promise<void> {
  const ids = burst.map(({ id }) => id);
  const carrier = ids.at(-1) ?? "";
  await sql`
    update webhook_deliveries
    set burst = case when id = ${carrier} then ${burst.map(({ event_id }) => event_id)}::text[] end,
      merged_into = nullif(${carrier}, id)
    where id = any(${ids}::text[])
      and not exists (select from webhook_deliveries where id = any(${ids}::text[]) and status <> 'pending')`;
}

/**
 * Gives the deliveries that were merged into these the same status. They are in no lane, so whatever ends or
 * reopens a delivery must call this.
 */
export async function syncMerged(sql: Queryable, carriers: string[]): Promise<void> {
  if (carriers.length === 0) return;
  const merged = await sql<{ event_id: string }[]>`
    update webhook_deliveries d set status = c.status, skipped_at = c.skipped_at from webhook_deliveries c
    where c.id = any(${carriers}::text[]) and d.event_id = any(c.burst) and d.merged_into = c.id and d.status <> c.status
    returning d.event_id`;
  await refreshWebhookStatus(sql, merged);
}
