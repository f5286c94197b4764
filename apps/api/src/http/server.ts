import { IncomingMessage, STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { API_VERSION, KIB, MAX_JSON_BYTES, MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import { statusOf } from "@switchboard/shared/contract/service-error";
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from "fastify";
import { networkOf, usageHeaders } from "../auth/rate-limits.ts";
import { HEADERS_MS, IDLE_MS, MAX_HEADER_BYTES, REQUEST_MS } from "../limits.ts";
import type { Services } from "../services/services.ts";
import { admitRequest } from "./admission.ts";
import { describeFault } from "./faults.ts";
import { Response, STALLED } from "./response.ts";
import { createBodyReader } from "./whole-body.ts";

/** A key read from a file with Windows line ends is the usual reason for a request that is not HTTP. */
const LINE_BREAK_IN_KEY = /\r\nauthorization:[^\r\n]*(\n|\r[^\n])/i;

const TIMED_OUT = "ERR_HTTP_REQUEST_TIMEOUT";

export const STREAM_PATH = "/v1/stream";

/** Node gives up parsing any request that offers an upgrade, and Java's client offers HTTP/2 on every one. */
class Request extends IncomingMessage {
  declare offersUpgrade: boolean;

  get upgrade(): boolean {
    const isWebSocket = this.offersUpgrade && this.method === "GET" && /^websocket$/i.test(this.headers.upgrade ?? "");
    return isWebSocket && this.url?.split("?")[0] === STREAM_PATH;
  }

  set upgrade(offered: boolean) {
    this.offersUpgrade = offered;
  }
}

interface ParseFault {
  code?: string;
  rawPacket?: unknown;
}

const PAST_A_LIMIT: Record<string, string> = {
  HPE_HEADER_OVERFLOW: `has more than ${MAX_HEADER_BYTES / KIB} KiB of URL and headers`,
  [TIMED_OUT]: `took more than ${HEADERS_MS / SECOND} seconds for its headers, or ${REQUEST_MS / MINUTE} minutes in all`,
  [STALLED]: `is incomplete, and brought nothing for ${IDLE_MS / SECOND} seconds`,
};

function explainUnparsed({ code = "", rawPacket }: ParseFault) {
  if (PAST_A_LIMIT[code]) return errors.malformedRequest(PAST_A_LIMIT[code]);
  if (LINE_BREAK_IN_KEY.test(String(rawPacket))) return errors.keyMalformed();
  return errors.malformedRequest("is not valid HTTP (was a line break copied into a header?)");
}

/** A server with no routes yet, on which every failure has the API's error shape and headers. */
export function createServer(services: Services): FastifyInstance {
  const { runtime } = services;

  function sendError(thrown: unknown, request: FastifyRequest, reply: FastifyReply) {
    const error = describeFault(runtime, thrown, request.id as Id<"req">);
    if (error.retry_after) reply.header("retry-after", error.retry_after);
    if (error.type === "authentication") reply.header("www-authenticate", "Bearer");
    return reply.code(statusOf(error)).type("application/json; charset=utf-8").send(JSON.stringify({ error }));
  }

  /** For a request that reached no route. */
  async function refuse(fault: unknown, request: FastifyRequest, reply: FastifyReply) {
    const error = await admitRequest(services, request, reply, { keyed: false }).then(
      () => fault,
      (earlier) => earlier,
    );
    return sendError(error, request, reply);
  }

  async function refuseUnparsed(fault: ParseFault, socket: Socket) {
    if (fault.code === "ECONNRESET" || !socket.writable) return void socket.destroy();
    // Proxies and browsers connect ahead of need, and would take a refusal for the answer to their first request.
    if (fault.code === TIMED_OUT && socket.bytesRead === 0) return;
    // Whatever else arrives would raise the same fault again.
    socket.pause();
    const usage = await services.limits.countRequest(networkOf(socket.remoteAddress));
    if (!socket.writable) return;
    const error = describeFault(runtime, explainUnparsed(fault), newId("req"));
    const status = statusOf(error);
    const body = JSON.stringify({ error });
    const headers = Object.entries({
      connection: "close",
      "content-type": "application/json; charset=utf-8",
      "content-length": Buffer.byteLength(body),
      "request-id": error.request_id,
      "service-version": API_VERSION,
      ...usageHeaders(usage),
      ...(status === 401 && { "www-authenticate": "Bearer" }),
    }).map(([name, value]) => `${name}: ${value}\r\n`);
    socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers.join("")}\r\n${body}`, () => socket.destroy());
  }

  const server = Fastify({
    http: {
      IncomingMessage: Request,
      ServerResponse: Response,
      maxHeaderSize: MAX_HEADER_BYTES,
      headersTimeout: HEADERS_MS,
      connectionsCheckingInterval: SECOND,
    },
    bodyLimit: MAX_JSON_BYTES,
    requestTimeout: REQUEST_MS,
    connectionTimeout: IDLE_MS,
    keepAliveTimeout: IDLE_MS,
    genReqId: () => newId("req"),
    trustProxy: runtime.config.trustedProxies.length > 0 && runtime.config.trustedProxies,
    return503OnClosing: false,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 20_000 },
    frameworkErrors: refuse,
    clientErrorHandler: refuseUnparsed,
  });
  server.removeAllContentTypeParsers();
  const readWhole = createBodyReader();
  server.addContentTypeParser("application/json", (request: FastifyRequest) =>
    readWhole(request.raw, request.routeOptions.bodyLimit),
  );
  server.setErrorHandler(sendError);
  server.addHook("onRequest", (request, reply, done) => {
    if (request.is404) void refuse(errors.noRoute(request.method), request, reply);
    else done();
  });
  // A connection that falls idle after the server began to close would keep it open.
  server.addHook("onSend", (_, reply, _payload, done) => {
    if (services.stopping.aborted) reply.header("connection", "close");
    done();
  });
  return server;
}
