import { StreamQuery } from "../stream/opening.ts";
import { answerHeaders, errorRefs, parameterRef } from "./common.ts";
import { asJson, type Operation, type Parameter } from "./document.ts";
import { refTo } from "./json-schema.ts";
import { queryParameters } from "./operations.ts";

// What the service speaks besides its JSON routes.

function header(name: string, description: string, required = true): Parameter {
  return { name, in: "header", description, required, schema: { type: "string" } };
}

export const describeStream = (): Operation => ({
  operationId: "openStream",
  tags: ["Events"],
  summary: "Open the stream",
  description:
    "A WebSocket that gives events in log order and takes sends. A refused upgrade still opens, gives one `error` " +
    "frame and closes with 4000 plus the status. See [the stream](/docs/events#the-stream).",
  parameters: [
    ...queryParameters(StreamQuery),
    header("Sec-WebSocket-Protocol", "`svc, svc.key.<key>`, for a client that cannot set `Authorization`.", false),
    parameterRef("Service-Version"),
  ],
  responses: {
    101: { description: "Switching Protocols", headers: answerHeaders() },
    ...errorRefs([400, 401, 403, 429, 500, 503]),
  },
  "x-frames": { server: refTo("ServerFrame"), client: refTo("ClientFrame") },
});

export const describeWebhook = (): Operation => ({
  operationId: "receiveEvent",
  tags: ["Webhook deliveries"],
  summary: "Receive an event",
  description:
    "What the service posts to your endpoint. Answer 2xx within 10 seconds. See [webhooks](/docs/events#webhooks).",
  security: [],
  parameters: [
    header(
      "Service-Signature",
      "`t=<seconds>,v1=<hex>`. See [how to verify it](/docs/events#verifying-the-signature).",
    ),
    header("Service-Delivery", "The delivery's id, the same on every attempt."),
    header("Service-Version", "The version that the event is written in."),
  ],
  requestBody: { required: true, content: asJson(refTo("Event")) },
  responses: {
    200: { description: "Delivered. The body may hold a reply.", content: asJson(refTo("WebhookReply")) },
    "2XX": { description: "Delivered." },
    default: { description: "Tried again, for 3 days." },
  },
});

export function describeProbe(operationId: string, summary: string, description: string, states: object): Operation {
  const answer = (state: string) => ({
    description: `The status is \`${state}\`.`,
    content: asJson({ type: "object", properties: { status: { const: state } }, required: ["status"] }),
  });
  const responses = Object.fromEntries(Object.entries(states).map(([status, state]) => [status, answer(state)]));
  return { operationId, tags: ["Health"], summary, description, security: [], responses };
}
