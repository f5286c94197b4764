import { errors } from "@switchboard/shared/contract/errors";
import { EVENT_TYPES, EventType } from "@switchboard/shared/contract/events";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { MAX_ENDPOINTS } from "@switchboard/shared/contract/limits";
import { fields, maybe, text } from "@switchboard/shared/contract/validate";
import { WebhookEndpoint } from "@switchboard/shared/contract/webhooks";
import { iso } from "@switchboard/shared/runtime/clock";
import { newSecret } from "@switchboard/shared/runtime/secrets";
import { inScope, type Scope } from "@switchboard/shared/store/scope";
import * as v from "valibot";
import { route } from "../http/route.ts";
import { checkWebhookAddress, WebhookUrl } from "./url.ts";

interface EndpointRow extends Scope {
  id: Id<"we">;
  url: string;
  events: EventType[];
  description: string | null;
  status: WebhookEndpoint["status"];
  created_at: Date;
}

function toEndpoint({ id, url, events, description, status, livemode, created_at }: EndpointRow): WebhookEndpoint {
  return { id, url, events, description: description ?? undefined, status, livemode, created_at: iso(created_at) };
}

const DEFAULT_EVENTS = EVENT_TYPES.filter((type) => type !== "conversation.window_closing");

const Events = v.pipe(
  v.array(EventType),
  v.minLength(1),
  v.transform((types) => [...new Set(types)]),
);
const Description = text(500);
const WithSecret = v.strictObject({ ...WebhookEndpoint.entries, secret: v.string() });

const createEndpoint = route({
  route: "POST /v1/webhook_endpoints",
  name: "createWebhookEndpoint",
  summary: "Register a URL for events from now on. The signing secret is shown once",
  body: fields({ url: WebhookUrl, events: maybe(Events), description: maybe(Description) }),
  status: 201,
  secret: true,
  answer: WithSecret,
  async handle({ runtime: { config, vault }, caller: { scope }, body, commit }) {
    await checkWebhookAddress(body.url, config.webhookAllowPrivate);
    return commit(async ({ sql, now }) => {
      await sql`select from apps where id = ${scope.app_id} for no key update`;
      const existing = await sql`select from webhook_endpoints where ${inScope(sql, scope)}`;
      if (existing.count >= MAX_ENDPOINTS) {
        throw errors.invalid(
          "url",
          `would be more than ${MAX_ENDPOINTS} endpoints`,
          "Delete one that you no longer use.",
        );
      }
      const secret = newSecret("whsec_");
      const [row] = await sql<[EndpointRow]>`
        insert into webhook_endpoints (id, app_id, livemode, url, events, description, secret, created_at)
        values (${newId("we", now)}, ${scope.app_id}, ${scope.livemode}, ${body.url},
          ${body.events ?? DEFAULT_EVENTS}::text[], ${body.description ?? null}, ${vault.seal(secret)}, ${iso(now)})
        returning *`;
      return { ...toEndpoint(row), secret };
    });
  },
});

export const endpointRoutes = [createEndpoint];
