import { SET_ASIDE } from "@switchboard/core/set-aside/set-aside";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Send } from "@switchboard/shared/contract/send";
import { type ErrorObject, toErrorObject } from "@switchboard/shared/contract/service-error";
import type { WebhookAttempt } from "@switchboard/shared/contract/webhooks";
import { requestIdOf } from "@switchboard/shared/metrics/request-ids";
import { syncMerged } from "@switchboard/shared/store/bursts";
import { type Queryable, rows } from "@switchboard/shared/store/database";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { type Burst, recordBurst } from "./bursts.ts";

export interface DeliveryChange {
  id: Id<"dlv">;
  status: "pending" | "delivered" | "failed";
  attempt?: WebhookAttempt;
  next_attempt_at?: string;
  held_until?: string;
  acked_at?: string;
  waiting_reply?: Send[];
  error?: ErrorObject;
}

export interface Outcome {
  change?: DeliveryChange;
  burst?: Burst;
  /** The lane waits because its endpoint asked for that, and so is no backlog. */
  rest?: { lane: string; until: string };
}

export async function recordOutcomes({ sql }: Transaction, outcomes: Outcome[]): Promise<void> {
  const changes = outcomes.flatMap(({ change }) => change ?? []);
  const rests = outcomes.flatMap(({ rest }) => rest ?? []);
  await Promise.all([
    changes.length > 0 && recordChanges(sql, changes),
    rests.length > 0 &&
      sql`
        update lanes l set rests_until = r.until
        from json_to_recordset(${rows(sql, rests)}) r(lane text, until timestamptz) where l.name = any(array[r.lane])`,
    ...outcomes.map(({ burst }) => burst && recordBurst(sql, burst)),
  ]);
}

/** Fails a delivery that leaves its lane. It keeps its reply, so that a retry does not ask the agent again. */
export async function recordSetAside({ sql, runtime }: Transaction, id: Id<"dlv">): Promise<void> {
  const [found] = await sql<{ event_id: Id<"evt">; waiting_reply: Send[] | null }[]>`
    select event_id, waiting_reply from webhook_deliveries where id = ${id}`;
  if (!found) return;
  const error = toErrorObject(SET_ASIDE, runtime.config.baseUrl, requestIdOf(found.event_id));
  await recordChanges(sql, [{ id, status: "failed", error, waiting_reply: found.waiting_reply ?? undefined }]);
}

async function recordChanges(sql: Queryable, changes: DeliveryChange[]): Promise<void> {
  // An ack can overtake the answer to its own attempt. It stands, and only the attempt is added.
  const carriers = await sql<{ id: string }[]>`
    with changes as (
      select * from json_to_recordset(${rows(sql, changes)}) c(id text, status text, attempt jsonb,
        next_attempt_at timestamptz, held_until timestamptz, acked_at timestamptz, waiting_reply json, error json)),
    overtaken as (
      update webhook_deliveries d set attempts = d.attempts || c.attempt from changes c
      where d.id = any(array[c.id]) and d.acked_at is not null and c.attempt is not null),
    changed as (
      update webhook_deliveries d
      set status = c.status, attempts = d.attempts || coalesce(c.attempt, '[]'), next_attempt_at = c.next_attempt_at,
        held_until = c.held_until, acked_at = coalesce(d.acked_at, c.acked_at),
        holds = case when c.held_until is null or c.attempt is null then d.holds else coalesce(d.holds, 0) + 1 end,
        waiting_reply = c.waiting_reply, error = c.error
      from changes c
      where d.id = any(array[c.id]) and d.status = 'pending' and (d.acked_at is null or c.attempt is null)
      returning d.id, d.app_id, d.livemode, d.event_id, d.status, d.burst),
    marked as (
      update events e set webhook_failed = true from changed c
      where c.status = 'failed' and e.app_id = any(array[c.app_id]) and e.livemode = c.livemode and e.id = c.event_id)
    select id from changed where status <> 'pending' and cardinality(burst) > 1`;
  await syncMerged(
    sql,
    carriers.map(({ id }) => id),
  );
}
