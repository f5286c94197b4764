import type { EndpointSecrets } from "@switchboard/core/webhooks/secrets";
import type { EventType } from "@switchboard/shared/contract/events";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Send } from "@switchboard/shared/contract/send";
import { byPrimaryKey, type Queryable } from "@switchboard/shared/store/database";
import type { Scope } from "@switchboard/shared/store/scope";
import { indexBy } from "@switchboard/shared/util/collections";

export interface Endpoint extends EndpointSecrets {
  id: Id<"we">;
  url: string;
  status: "enabled" | "disabled";
  api_version: string;
  ack_timeout_seconds: number | null;
  merge_window_ms: number | null;
}

interface Pending extends Scope {
  id: Id<"dlv">;
  endpoint_id: Id<"we">;
  event_id: Id<"evt">;
  attempt_count: number;
  waiting_reply: Send[] | null;
  held_until: Date | null;
  holds: number | null;
  turn_id: Id<"turn"> | null;
  burst: Id<"evt">[] | null;
  /** When its three days began. */
  since: Date;
  type: EventType;
  conversation_id: Id<"conv"> | null;
  body: string;
}

export interface Delivery extends Pending {
  /** Absent if it was deleted just as the event was written. */
  endpoint: Endpoint | undefined;
}

export async function loadDeliveries(sql: Queryable, ids: Id<"dlv">[]): Promise<(Delivery | undefined)[]> {
  const [pending, endpoints] = await sql.batch([
    sql<Pending[]>`
      select d.id, d.app_id, d.livemode, d.endpoint_id, d.event_id, jsonb_array_length(d.attempts) as attempt_count,
        d.waiting_reply, d.held_until, d.holds, d.burst, d.turn_id,
        coalesce(d.reopened_at, d.created_at) as since, e.type, e.conversation_id, e.body
      from webhook_deliveries d, lateral (
        select * from events where app_id = d.app_id and livemode = d.livemode and id = d.event_id limit 1) e
      where d.id = any(${ids}::text[]) and d.status = 'pending' and d.merged_into is null`,
    sql<Endpoint[]>`
      select w.id, url, w.status, secret, previous_secret, previous_secret_until, older_secrets, a.api_version,
        ack_timeout_seconds, merge_window_ms
      from webhook_endpoints w join apps a on a.id = w.app_id
      where w.id = any(array(
        select endpoint_id from webhook_deliveries where id = any(${ids}::text[]) and ${byPrimaryKey(sql)}))`,
  ]);
  const pendingById = indexBy(pending, ({ id }) => id);
  const endpointById = indexBy(endpoints, ({ id }) => id);
  return ids.map((id) => {
    const delivery = pendingById.get(id);
    return delivery && Object.assign(delivery, { endpoint: endpointById.get(delivery.endpoint_id) });
  });
}
