import { mapPage } from "@switchboard/core/paging/pages";
import { beginHolding } from "@switchboard/core/turns/takers";
import {
  changeEndpoint,
  getEndpoint,
  insertEndpoint,
  lockRoomForEndpoint,
  readEndpointPage,
  removeEndpoint,
  replaceSecret,
  toEndpoint,
} from "@switchboard/core/webhooks/endpoints";
import { EventType } from "@switchboard/shared/contract/events";
import { DAY, SECOND } from "@switchboard/shared/contract/limits";
import { fields, maybe, text, wholeNumber } from "@switchboard/shared/contract/validate";
import { WebhookEndpoint } from "@switchboard/shared/contract/webhooks";
import * as v from "valibot";
import { PageQuery, pageOf } from "../http/paging.ts";
import { route } from "../http/route.ts";
import { checkWebhookAddress, WebhookUrl } from "./url.ts";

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
  needs: ["manage"],
  summary: "Register a URL for events from now on. The signing secret is shown once",
  body: fields({ url: WebhookUrl, events: maybe(Events), description: maybe(Description), ...turnFields }),
  status: 201,
  secret: true,
  answer: WithSecret,
  async handle({ runtime: { config }, caller: { scope }, body, commit }) {
    await checkWebhookAddress(body.url, config.webhookAllowPrivate);
    return commit(async (tx) => {
      await lockRoomForEndpoint(tx, scope);
      if (body.ack_timeout_seconds) await beginHolding(tx, scope);
      return insertEndpoint(tx, scope, body);
    });
  },
});

const listEndpoints = route({
  route: "GET /v1/webhook_endpoints",
  name: "listWebhookEndpoints",
  needs: ["read"],
  summary: "The webhook endpoints, newest first",
  query: PageQuery,
  answer: pageOf(WebhookEndpoint),
  async handle({ runtime, caller: { scope }, query }) {
    return mapPage(await readEndpointPage(runtime.sql, scope, query), toEndpoint);
  },
});

const showEndpoint = route({
  route: "GET /v1/webhook_endpoints/{id}",
  name: "getWebhookEndpoint",
  needs: ["read"],
  summary: "One webhook endpoint",
  answer: WebhookEndpoint,
  handle: async ({ runtime, caller, id }) => toEndpoint(await getEndpoint(runtime.sql, caller.scope, id)),
});

const updateEndpoint = route({
  route: "PATCH /v1/webhook_endpoints/{id}",
  name: "updateWebhookEndpoint",
  needs: ["manage"],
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
    if (body.url) await checkWebhookAddress(body.url, runtime.config.webhookAllowPrivate);
    return commit(async (tx) => {
      if (body.ack_timeout_seconds || body.events || body.status === "enabled") await beginHolding(tx, scope);
      return toEndpoint(await changeEndpoint(tx, scope, id, body));
    });
  },
});

const deleteEndpoint = route({
  route: "DELETE /v1/webhook_endpoints/{id}",
  name: "deleteWebhookEndpoint",
  needs: ["manage"],
  summary: "Delete an endpoint. Its waiting deliveries fail",
  answer: WebhookEndpoint,
  handle: ({ caller: { scope }, id, commit }) => commit(async (tx) => toEndpoint(await removeEndpoint(tx, scope, id))),
});

const rotateSecret = route({
  route: "POST /v1/webhook_endpoints/{id}/rotate_secret",
  name: "rotateWebhookSecret",
  needs: ["manage"],
  summary: "Make a new signing secret. Deliveries carry both signatures during the overlap",
  body: fields({
    overlap_seconds: maybe(wholeNumber(0, (30 * DAY) / SECOND)),
  }),
  secret: true,
  answer: WithSecret,
  handle: ({ caller: { scope }, id, body, commit }) =>
    commit((tx) =>
      replaceSecret(tx, scope, id, body.overlap_seconds === undefined ? DAY : body.overlap_seconds * SECOND),
    ),
});

export const endpointRoutes = [
  createEndpoint,
  listEndpoints,
  showEndpoint,
  updateEndpoint,
  deleteEndpoint,
  rotateSecret,
];
