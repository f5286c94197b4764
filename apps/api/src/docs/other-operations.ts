import { VENDORS } from "@switchboard/channels/channels";
import { StreamQuery } from "../stream/opening.ts";
import { answerHeaders, errorRefs, parameterRef } from "./common.ts";
import { asJson, type Operation, type Operations, type Parameter } from "./document.ts";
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
    { ...header("Service-Ack-Timeout", "The endpoint's `ack_timeout_seconds`, if it holds turns."), required: false },
    header("Service-Version", "The version that the event is written in."),
  ],
  requestBody: { required: true, content: asJson(refTo("Event")) },
  responses: {
    200: { description: "Delivered. The body may hold a reply.", content: asJson(refTo("WebhookReply")) },
    202: { description: "Delivered or, with `ack_timeout_seconds`, a `message.received` held until its ack." },
    "2XX": { description: "Delivered." },
    default: { description: "Tried again, for 3 days." },
  },
});

/** What vendors call. Their bodies are the vendors' to define. */
export function describeHooks(): Operations {
  const query = (name: string, description: string): Parameter => ({ ...header(name, description), in: "query" });
  const id: Parameter = { ...header("id", "The sender's id."), in: "path" };
  const refusal = (description: string) => ({ description, content: asJson(refTo("ErrorAnswer")) });
  const refusals = {
    403: refusal("The signature or token is not the sender's."),
    404: refusal("There is no such sender on this channel."),
    501: refusal("The channel is off."),
  };
  const receive = (operationId: string, vendor: string, proof: Parameter): Operation => ({
    operationId,
    tags: ["Vendor webhooks"],
    summary: `Receive an update from ${vendor}`,
    description: `Called by ${vendor}, not by agents, with up to 4 MiB of JSON. See [channels](/docs/channels).`,
    security: [],
    parameters: [id, proof],
    requestBody: { required: true, content: asJson({ type: "object" }) },
    responses: {
      200: { description: "Stored.", content: asJson({ type: "object" }) },
      400: refusal("The body is too large, or not this vendor's."),
      ...refusals,
      503: refusal("Not stored: send it again."),
    },
  });
  const verify = (operationId: string, vendor: string, parameters: Record<string, string>): Operation => ({
    operationId,
    tags: ["Vendor webhooks"],
    summary: `Answer ${vendor}'s handshake`,
    description: `Called by ${vendor} when the address is entered in its console.`,
    security: [],
    parameters: [id, ...Object.entries(parameters).map(([name, description]) => query(name, description))],
    responses: {
      200: { description: "The challenge.", content: { "text/plain": { schema: { type: "string" } } } },
      ...refusals,
    },
  });
  const operations: Operations = {};
  for (const [channel, { label, hookDocs }] of Object.entries(VENDORS)) {
    if (!hookDocs) continue;
    const { caller, proof, handshake } = hookDocs;
    const name = label.replace(/^./, (letter) => letter.toUpperCase());
    operations[`/hooks/${channel}/{id}`] = {
      ...(handshake && { get: verify(`verify${name}Hook`, caller, handshake) }),
      post: receive(`receive${name}Hook`, caller, { ...header(proof.name, proof.description), in: proof.in }),
    };
  }
  return operations;
}

export function describeProbe(operationId: string, summary: string, description: string, states: object): Operation {
  const answer = (state: string) => ({
    description: `The status is \`${state}\`.`,
    content: asJson({ type: "object", properties: { status: { const: state } }, required: ["status"] }),
  });
  const responses = Object.fromEntries(Object.entries(states).map(([status, state]) => [status, answer(state)]));
  return { operationId, tags: ["Health"], summary, description, security: [], responses };
}
