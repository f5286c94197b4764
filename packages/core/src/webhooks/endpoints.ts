import { errors } from "@switchboard/shared/contract/errors";
import { EVENT_TYPES, type EventType } from "@switchboard/shared/contract/events";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { MAX_ENDPOINTS } from "@switchboard/shared/contract/limits";
import type { WebhookEndpoint } from "@switchboard/shared/contract/webhooks";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import { newSecret, type Vault } from "@switchboard/shared/runtime/secrets";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { dropLanes, findLanes, hurryLanes } from "../lanes/manage.ts";
import { type PageRequest, readPage, rememberRemoved } from "../paging/pages.ts";
import { idsOf } from "../retention/hooks.ts";

/** Each adds a signature to a header, and receivers limit its length. */
const MAX_OVERLAPPING_SECRETS = 20;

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

function found([endpoint]: EndpointRow[], param?: string): EndpointRow {
  if (!endpoint) throw errors.notFound("webhook endpoint", param);
  return endpoint;
}

/** An endpoint's columns, all encrypted. */
export interface EndpointSecrets {
  secret: string;
  previous_secret: string | null;
  previous_secret_until: Date | null;
  older_secrets: string | null;
}

interface Replaced {
  secret: string;
  until: number;
}

/** The replaced secrets that still sign, newest first. Each ends when its own rotation said. */
export function overlappingSecrets(vault: Vault, endpoint: EndpointSecrets, now: number): Replaced[] {
  const { previous_secret, previous_secret_until, older_secrets } = endpoint;
  const until = previous_secret_until?.getTime() ?? 0;
  const previous = previous_secret && until > now ? [{ secret: vault.open(previous_secret), until }] : [];
  const older: Replaced[] = older_secrets ? JSON.parse(vault.open(older_secrets)) : [];
  return [...previous, ...older.filter((it) => it.until > now)];
}

const DEFAULT_EVENTS = EVENT_TYPES.filter((type) => type !== "conversation.window_closing");

/** Secrets that no key opens any more can sign nothing, and must not prevent the rotation that mends the endpoint. */
function stillSigning(vault: Vault, endpoint: EndpointSecrets, now: number) {
  try {
    return overlappingSecrets(vault, endpoint, now);
  } catch {
    return [];
  }
}

export const readEndpointPage = (sql: Queryable, scope: Scope, query: PageRequest) =>
  readPage<EndpointRow>(sql, { table: "webhook_endpoints", prefix: "we", scope }, query);

export const readEndpoints = (sql: Queryable, scope: Scope) =>
  sql<EndpointRow[]>`select * from webhook_endpoints where ${inScope(sql, scope)} order by id`;

/** The endpoints that hold turns: they get messages, and have `ack_timeout_seconds`. */
export const holdingEndpoints = (sql: Queryable, scope: Scope) => sql<(Scope & { id: Id<"we">; merges: boolean })[]>`
  select id, app_id, livemode, merge_window_ms is not null as merges from webhook_endpoints
  where ${inScope(sql, scope)} and status = 'enabled' and ack_timeout_seconds is not null
    and 'message.received' = any(events)`;

/** For the last two, 0 and `null` turn the setting off. */
interface EndpointFields {
  url?: string;
  events?: EventType[];
  description?: string;
  status?: EndpointRow["status"];
  ack_timeout_seconds?: number | null;
  merge_window_ms?: number | null;
}

/** Throws if the app has all the endpoints that it may have. The lock on the app keeps the count exact. */
export async function lockRoomForEndpoint({ sql }: Transaction, scope: Scope): Promise<void> {
  await sql`select from apps where id = ${scope.app_id} for no key update`;
  if ((await readEndpoints(sql, scope)).length < MAX_ENDPOINTS) return;
  throw errors.invalid("url", `would be more than ${MAX_ENDPOINTS} endpoints`, "Delete one that you no longer use.");
}

export async function insertEndpoint(tx: Transaction, scope: Scope, fields: EndpointFields & { url: string }) {
  const { sql, now, runtime } = tx;
  const secret = newSecret("whsec_");
  const [row] = await sql<[EndpointRow]>`
    insert into webhook_endpoints (id, app_id, livemode, url, events, description, secret, created_at,
      ack_timeout_seconds, merge_window_ms)
    values (${newId("we", now)}, ${scope.app_id}, ${scope.livemode}, ${fields.url},
      ${fields.events ?? DEFAULT_EVENTS}::text[], ${fields.description ?? null}, ${runtime.vault.seal(secret)}, ${iso(now)},
      ${fields.ack_timeout_seconds || null}, ${fields.merge_window_ms || null})
    returning *`;
  return { ...toEndpoint(row), secret };
}

/** A new URL, or enabling the endpoint, retries what waits at once. */
export async function changeEndpoint(tx: Transaction, scope: Scope, id: string, fields: EndpointFields) {
  const { url = null, events = null, description = null, status = null } = fields;
  const [timeout = null, window = null] = [fields.ack_timeout_seconds, fields.merge_window_ms].map((value) =>
    value === null ? 0 : value,
  );
  const endpoint = found(
    await tx.sql<EndpointRow[]>`
      update webhook_endpoints
      set url = coalesce(${url}, url), events = coalesce(${events}::text[], events),
        description = nullif(coalesce(${description}, description), ''), status = coalesce(${status}, status),
        ack_timeout_seconds = nullif(coalesce(${timeout}, ack_timeout_seconds), 0),
        merge_window_ms = nullif(coalesce(${window}, merge_window_ms), 0)
      where id = ${id} and ${inScope(tx.sql, scope)} returning *`,
  );
  if (url || status === "enabled") hurryLanes(tx, await findLanes(tx, { endpoint: endpoint.id }));
  return endpoint;
}

/** Its waiting deliveries fail. */
export async function removeEndpoint(tx: Transaction, scope: Scope, id: string): Promise<EndpointRow> {
  const { sql } = tx;
  const endpoint = found(
    await sql<EndpointRow[]>`delete from webhook_endpoints where id = ${id} and ${inScope(sql, scope)} returning *`,
  );
  const waiting = await dropLanes<string>(tx, await findLanes(tx, { endpoint: endpoint.id }));
  // Their events are not marked, which would more than double the time that a large backlog takes.
  await sql`
    update webhook_deliveries set status = 'failed', next_attempt_at = null, waiting_reply = null
    where id = any(${waiting}::text[]) and status = 'pending'`;
  await sql`select from sync_merged(${waiting})`;
  await rememberRemoved(sql, scope, [endpoint.id]);
  return endpoint;
}

/** Deletes all of an app's endpoints, and gives their ids. */
export async function deleteEndpointsOf(sql: Queryable, app: Id<"app">): Promise<Id<"we">[]> {
  return idsOf(await sql<{ id: Id<"we"> }[]>`delete from webhook_endpoints where app_id = ${app} returning id`);
}

/** The old secret signs too, for `overlapMs`. */
export async function replaceSecret({ sql, now, runtime }: Transaction, scope: Scope, id: string, overlapMs: number) {
  const { vault } = runtime;
  const secret = newSecret("whsec_");
  const [before] = await sql<EndpointSecrets[]>`
    select * from webhook_endpoints where id = ${id} and ${inScope(sql, scope)} for no key update`;
  const older = before ? stillSigning(vault, before, now) : [];
  if (overlapMs > 0 && older.length >= MAX_OVERLAPPING_SECRETS) {
    const problem = `must be 0 while ${MAX_OVERLAPPING_SECRETS} replaced secrets still sign`;
    throw errors.invalid("overlap_seconds", problem, "Rotate with no overlap, or wait until one of them ends.");
  }
  const endpoint = found(
    await sql<EndpointRow[]>`
      update webhook_endpoints
      set previous_secret = secret, previous_secret_until = ${iso(now + overlapMs)}, secret = ${vault.seal(secret)},
        older_secrets = ${older.length > 0 ? vault.seal(JSON.stringify(older)) : null}
      where id = ${id} and ${inScope(sql, scope)} returning *`,
  );
  return { ...toEndpoint(endpoint), secret };
}
