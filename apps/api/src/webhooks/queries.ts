import { errors } from "@switchboard/shared/contract/errors";
import type { EventType } from "@switchboard/shared/contract/events";
import type { Id } from "@switchboard/shared/contract/ids";
import type { WebhookEndpoint } from "@switchboard/shared/contract/webhooks";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Queryable } from "@switchboard/shared/store/database";
import { inScope, type Scope } from "@switchboard/shared/store/scope";

export interface EndpointRow extends Scope {
  id: Id<"we">;
  url: string;
  events: EventType[];
  description: string | null;
  status: WebhookEndpoint["status"];
  ack_timeout_seconds: number | null;
  merge_window_ms: number | null;
  created_at: Date;
}

export function toEndpoint({
  id,
  url,
  events,
  description,
  status,
  ack_timeout_seconds,
  merge_window_ms,
  livemode,
  created_at,
}: EndpointRow): WebhookEndpoint {
  return {
    id,
    url,
    events,
    description: description ?? undefined,
    status,
    ack_timeout_seconds: ack_timeout_seconds ?? undefined,
    merge_window_ms: merge_window_ms ?? undefined,
    livemode,
    created_at: iso(created_at),
  };
}

export async function getEndpoint(sql: Queryable, scope: Scope, id: string, param?: string): Promise<EndpointRow> {
  return found(
    await sql<EndpointRow[]>`select * from webhook_endpoints where id = ${id} and ${inScope(sql, scope)}`,
    param,
  );
}

export function found([endpoint]: EndpointRow[], param?: string): EndpointRow {
  if (!endpoint) throw errors.notFound("webhook endpoint", param);
  return endpoint;
}
