import { beginHolding } from "@switchboard/core/webhooks/held";
import { type EndpointSecrets, overlappingSecrets } from "@switchboard/core/webhooks/secrets";
import { errors } from "@switchboard/shared/contract/errors";
import { EVENT_TYPES, EventType } from "@switchboard/shared/contract/events";
import { newId } from "@switchboard/shared/contract/ids";
import { DAY, MAX_ENDPOINTS, SECOND } from "@switchboard/shared/contract/limits";
import { fields, maybe, text, wholeNumber } from "@switchboard/shared/contract/validate";
import { WebhookEndpoint } from "@switchboard/shared/contract/webhooks";
import { dropLanes, hurryLanes } from "@switchboard/shared/lanes/steer";
import { iso } from "@switchboard/shared/runtime/clock";
import { newSecret, type Vault } from "@switchboard/shared/runtime/secrets";
import { syncMerged } from "@switchboard/shared/store/bursts";
import { inScope } from "@switchboard/shared/store/scope";
import * as v from "valibot";
import { mapPage, PageQuery, pageOf, readPage, rememberRemoved } from "../http/paging.ts";
import { route } from "../http/route.ts";
import { type EndpointRow, found, getEndpoint, toEndpoint } from "./queries.ts";
import { checkWebhookAddress, WebhookUrl } from "./url.ts";

const DEFAULT_EVENTS = EVENT_TYPES.filter((type) => type !== "conversation.window_closing");

const Events = v.pipe(
  v.array(EventType),
  v.minLength(1),
  v.transform((types) => [...new Set(types)]),
);
const Description = text(500);
/** A whole number, where 0 and `null` turn the setting off. */
const setting = (max: number) => v.nullish(wholeNumber(0, max));
const turnFields = { ack_timeout_seconds: setting(600), merge_window_ms: setting(60_000) };
const WithSecret = v.strictObject({ ...WebhookEndpoint.entries, secret: v.string() });

const createEndpoint = route({
  route: "POST /v1/webhook_endpoints",
  name: "createWebhookEndpoint",
  summary: "Register a URL for events from now on. The signing secret is shown once",
  body: fields({ url: WebhookUrl, events: maybe(Events), description: maybe(Description), ...turnFields }),
  status: 201,
  secret: true,
  answer: WithSecret,
  async handle({ runtime: { config, vault }, caller: { scope }, body, commit }) {
    await checkWebhookAddress(body.url, config.webhookAllowPrivate);
    return commit(async (tx) => {
      const { sql, now } = tx;
      await sql`select from apps where id = ${scope.app_id} for no key update`;
      const existing = await sql`select from webhook_endpoints where ${inScope(sql, scope)}`;
      if (existing.count >= MAX_ENDPOINTS) {
        throw errors.invalid(
          "url",
          `would be more than ${MAX_ENDPOINTS} endpoints`,
          "Delete one that you no longer use.",
        );
      }
      if (body.ack_timeout_seconds) await beginHolding(tx, scope);
      const secret = newSecret("whsec_");
      const [row] = await sql<[EndpointRow]>`
        insert into webhook_endpoints (id, app_id, livemode, url, events, description, secret, created_at,
          ack_timeout_seconds, merge_window_ms)
        values (${newId("we", now)}, ${scope.app_id}, ${scope.livemode}, ${body.url},
          ${body.events ?? DEFAULT_EVENTS}::text[], ${body.description ?? null}, ${vault.seal(secret)}, ${iso(now)},
          ${body.ack_timeout_seconds || null}, ${body.merge_window_ms || null})
        returning *`;
      return { ...toEndpoint(row), secret };
    });
  },
});

const listEndpoints = route({
  route: "GET /v1/webhook_endpoints",
  name: "listWebhookEndpoints",
  summary: "The webhook endpoints, newest first",
  query: PageQuery,
  answer: pageOf(WebhookEndpoint),
  async handle({ runtime, caller: { scope }, query }) {
    const list = { table: "webhook_endpoints", prefix: "we", scope };
    return mapPage(await readPage<EndpointRow>(runtime.sql, list, query), toEndpoint);
  },
});

const showEndpoint = route({
  route: "GET /v1/webhook_endpoints/{id}",
  name: "getWebhookEndpoint",
  summary: "One webhook endpoint",
  answer: WebhookEndpoint,
  handle: async ({ runtime, caller, id }) => toEndpoint(await getEndpoint(runtime.sql, caller.scope, id)),
});

const updateEndpoint = route({
  route: "PATCH /v1/webhook_endpoints/{id}",
  name: "updateWebhookEndpoint",
  summary: "Change an endpoint. A new URL, or enabling it, retries what is waiting at once",
  body: fields({
    url: maybe(WebhookUrl),
    events: maybe(Events),
    description: maybe(Description),
    status: maybe(WebhookEndpoint.entries.status),
    ...turnFields,
  }),
  answer: WebhookEndpoint,
  async handle({ runtime, caller: { scope }, id, body, commit }) {
    const { url = null, events = null, description = null, status = null } = body;
    const [timeout = null, window = null] = [body.ack_timeout_seconds, body.merge_window_ms].map((value) =>
      value === null ? 0 : value,
    );
    if (url) await checkWebhookAddress(url, runtime.config.webhookAllowPrivate);
    return commit(async (tx) => {
      if (timeout || events || status === "enabled") await beginHolding(tx, scope);
      const endpoint = found(
        await tx.sql<EndpointRow[]>`
          update webhook_endpoints
          set url = coalesce(${url}, url), events = coalesce(${events}::text[], events),
            description = nullif(coalesce(${description}, description), ''), status = coalesce(${status}, status),
            ack_timeout_seconds = nullif(coalesce(${timeout}, ack_timeout_seconds), 0),
            merge_window_ms = nullif(coalesce(${window}, merge_window_ms), 0)
          where id = ${id} and ${inScope(tx.sql, scope)} returning *`,
      );
      if (url || status === "enabled") await hurryLanes(tx, { endpoint: endpoint.id });
      return toEndpoint(endpoint);
    });
  },
});

const deleteEndpoint = route({
  route: "DELETE /v1/webhook_endpoints/{id}",
  name: "deleteWebhookEndpoint",
  summary: "Delete an endpoint. Its waiting deliveries fail",
  answer: WebhookEndpoint,
  handle: ({ caller: { scope }, id, commit }) =>
    commit(async (tx) => {
      const { sql } = tx;
      const endpoint = found(
        await sql<EndpointRow[]>`delete from webhook_endpoints where id = ${id} and ${inScope(sql, scope)} returning *`,
      );
      const waiting = await dropLanes<string>(tx, { endpoint: endpoint.id });
      await sql`
        update webhook_deliveries set status = 'failed', next_attempt_at = null, waiting_reply = null
        where id = any(${waiting}::text[]) and status = 'pending'`;
      await syncMerged(sql, waiting);
      await rememberRemoved(sql, scope, [endpoint.id]);
      return toEndpoint(endpoint);
    }),
});

/** Each adds a signature to a header, and receivers limit its length. */
const MAX_OVERLAPPING_SECRETS = 20;

/** Secrets that no key opens any more can sign nothing, and must not prevent the rotation that mends the endpoint. */
function stillSigning(vault: Vault, endpoint: EndpointSecrets, now: number) {
  try {
    return overlappingSecrets(vault, endpoint, now);
  } catch {
    return [];
  }
}

const rotateSecret = route({
  route: "POST /v1/webhook_endpoints/{id}/rotate_secret",
  name: "rotateWebhookSecret",
  summary: "Make a new signing secret. Deliveries carry both signatures during the overlap",
  body: fields({
    overlap_seconds: maybe(wholeNumber(0, (30 * DAY) / SECOND)),
  }),
  secret: true,
  answer: WithSecret,
  handle: ({ runtime: { vault }, caller: { scope }, id, body, commit }) =>
    commit(async ({ sql, now }) => {
      const secret = newSecret("whsec_");
      const overlapMs = body.overlap_seconds === undefined ? DAY : body.overlap_seconds * SECOND;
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
    }),
});

export const endpointRoutes = [
  createEndpoint,
  listEndpoints,
  showEndpoint,
  updateEndpoint,
  deleteEndpoint,
  rotateSecret,
];
