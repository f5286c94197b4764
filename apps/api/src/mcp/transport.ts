import { setMaxListeners } from "node:events";
import {
  createMcpHandler,
  INVALID_REQUEST,
  isJSONRPCNotification,
  isLegacyRequest,
  PARSE_ERROR,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { KeyHolder } from "../auth/keys.ts";
import { networkOf } from "../auth/rate-limits.ts";
import { describeFault } from "../http/faults.ts";
import { readBody, signalOf } from "../http/mount.ts";
import { WAIT_BYTES } from "../limits.ts";
import type { Services } from "../services/services.ts";
import { noteCancelled, wasCancelled } from "./cancellations.ts";
import { createMcpServer } from "./server.ts";
import type { Exchange } from "./tool.ts";

/** Answers one JSON-RPC message with plain JSON, from a server that lives no longer than the request. */
export async function answerMcp(
  services: Services,
  caller: KeyHolder,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<Response> {
  const { runtime } = services;
  const requestId = request.id as Id<"req">;
  function refuse(code: number, fault: unknown) {
    const data = describeFault(runtime, fault, requestId);
    return Response.json({ jsonrpc: "2.0", id: null, error: { code, message: data.message, data } }, { status: 400 });
  }

  let parsedBody: unknown;
  try {
    parsedBody = readBody(request.body as Buffer | undefined);
  } catch (fault) {
    return refuse(PARSE_ERROR, fault);
  }
  // The protocol dropped batches in 2025-06-18, and one would count as a single request.
  if (Array.isArray(parsedBody)) {
    return refuse(INVALID_REQUEST, errors.invalid("body", "is a batch", "Send one JSON-RPC message per request."));
  }
  if (isJSONRPCNotification(parsedBody) && parsedBody.method === "notifications/cancelled") {
    await noteCancelled(runtime, caller, parsedBody.params?.requestId);
  }

  const rpcId = (parsedBody as { id?: unknown } | null)?.id;
  const signal = signalOf(reply, services.stopping);
  // A tool may run many routes, each of which listens.
  setMaxListeners(0, signal);
  const exchange: Exchange = {
    services,
    caller,
    requestId,
    network: networkOf(request.ip),
    rpcId,
    // The server that is made for each call weighs about as much as a wait.
    heldBytes: WAIT_BYTES + ((request.body as Buffer | undefined)?.length ?? 0),
    signal,
    isAbandoned: async () => (await wasCancelled(runtime, caller, rpcId)) || reply.raw.closed,
  };
  const response = await respond(exchange, request, parsedBody);
  if (exchange.lostAccess) throw exchange.lostAccess;
  return response;
}

async function respond(exchange: Exchange, request: FastifyRequest, parsedBody: unknown): Promise<Response> {
  const { runtime } = exchange.services;
  const webRequest = new Request(`${runtime.config.baseUrl}/mcp`, { method: "POST", headers: headersOf(request) });
  if (!(await isLegacyRequest(webRequest, parsedBody))) {
    // The tools never change, so there is nothing to subscribe to.
    const handler = createMcpHandler(() => createMcpServer(exchange), { legacy: "reject", maxSubscriptions: 0 });
    return handler.fetch(webRequest, { parsedBody });
  }
  // The handler would answer the 2025 revisions with an event stream, which curl and plain scripts do not expect.
  const server = createMcpServer(exchange);
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  return transport.handleRequest(webRequest, { parsedBody }).finally(() => server.close());
}

/** The protocol's own headers. The SDK insists on an `Accept` that ordinary clients do not send. */
function headersOf({ headers }: FastifyRequest): Record<string, string> {
  const own = Object.entries(headers).filter(([name]) => name.startsWith("mcp-"));
  return {
    ...Object.fromEntries(own.map(([name, value]) => [name, String(value)])),
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
}
