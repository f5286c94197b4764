import { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { API_VERSION, MAX_JSON_BYTES } from "@switchboard/shared/contract/limits";
import { statusOf } from "@switchboard/shared/contract/service-error";
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from "fastify";
import { admitRequest } from "../auth/admission.ts";
import type { Services } from "../services.ts";
import { describeFault } from "./faults.ts";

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

  function refuseUnparsed({ code }: { code?: string }, socket: Socket) {
    if (code === "ECONNRESET" || !socket.writable) return void socket.destroy();
    const problems: Record<string, string> = {
      HPE_HEADER_OVERFLOW: "has more than 16 KiB of headers",
      ERR_HTTP_REQUEST_TIMEOUT: "took too long to arrive",
    };
    const problem = problems[code ?? ""] ?? "is not valid HTTP (was a line break copied into a header?)";
    const error = describeFault(runtime, errors.malformedRequest(problem), newId("req"));
    const body = JSON.stringify({ error });
    const headers = [
      "HTTP/1.1 400 Bad Request",
      "connection: close",
      "content-type: application/json; charset=utf-8",
      `content-length: ${Buffer.byteLength(body)}`,
      `request-id: ${error.request_id}`,
      `service-version: ${API_VERSION}`,
    ];
    socket.end(`${headers.join("\r\n")}\r\n\r\n${body}`, () => socket.destroy());
  }

  const server = Fastify({
    http: { IncomingMessage: Request },
    bodyLimit: MAX_JSON_BYTES,
    requestTimeout: 300_000,
    genReqId: () => newId("req"),
    trustProxy: runtime.config.trustedProxies.length > 0 && runtime.config.trustedProxies,
    return503OnClosing: false,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 20_000 },
    frameworkErrors: refuse,
    clientErrorHandler: refuseUnparsed,
  });
  server.removeAllContentTypeParsers();
  server.addContentTypeParser("application/json", { parseAs: "buffer" }, (_, body, done) => done(null, body));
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
