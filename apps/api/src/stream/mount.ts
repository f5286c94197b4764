import type { IncomingMessage } from "node:http";
import websocket from "@fastify/websocket";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { MAX_JSON_BYTES } from "@switchboard/shared/contract/limits";
import { statusOf } from "@switchboard/shared/contract/service-error";
import type { Role } from "@switchboard/shared/runtime/runtime";
import { repeat } from "@switchboard/shared/util/async";
import type { FastifyInstance, FastifyReply } from "fastify";
import { describeFault } from "../http/faults.ts";
import { STREAM_PATH } from "../http/server.ts";
import { apiMetrics } from "../metrics.ts";
import type { Services } from "../services/services.ts";
import { createIdleFrameRate, hangUp } from "./floods.ts";
import { type Opening, openStream, SUBPROTOCOL } from "./opening.ts";
import { answerPings } from "./pongs.ts";
import { StreamSession } from "./session.ts";
import { startStreamSlots } from "./slots.ts";

interface Handshake {
  reply: FastifyReply;
  opening?: Opening;
  fault?: unknown;
}

/** Serves `GET /v1/stream`. Stopping tells every reader to reconnect. */
export async function mountStream(server: FastifyInstance, services: Services): Promise<Role> {
  const { runtime } = services;
  const slots = startStreamSlots(runtime);
  const idleFrames = createIdleFrameRate(runtime);
  const sessions = new Set<StreamSession>();
  apiMetrics(runtime).watchStreams(sessions);
  const handshakes = new WeakMap<IncomingMessage, Handshake>();

  await server.register(websocket, {
    options: {
      maxPayload: MAX_JSON_BYTES,
      autoPong: false,
      handleProtocols: (offered) => offered.has(SUBPROTOCOL) && SUBPROTOCOL,
    },
    // ws has already closed with the code that fits, such as 1009 for a frame that is too large.
    errorHandler: () => {},
  });
  server.websocketServer.on("headers", (lines, request) => {
    const headers = handshakes.get(request)?.reply.getHeaders() ?? {};
    for (const [name, value] of Object.entries(headers)) lines.push(`${name}: ${value}`);
  });

  server.route({
    method: "GET",
    url: STREAM_PATH,
    // Before the upgrade, so that a client which sees the socket open can miss nothing from then on.
    async onRequest(request, reply) {
      const outcome = await openStream(services, slots, idleFrames, request, reply);
      if (!request.ws && "fault" in outcome) throw outcome.fault;
      handshakes.set(request.raw, { reply, ...outcome });
    },
    handler() {
      throw errors.invalid(
        "Upgrade",
        "must be websocket",
        "Connect with a WebSocket client, or poll `GET /v1/events`.",
      );
    },
    wsHandler(socket, request) {
      const { opening, fault } = handshakes.get(request.raw) ?? {};
      handshakes.delete(request.raw);
      if (!opening || services.stopping.aborted) {
        const error = describeFault(runtime, fault ?? errors.unavailable(), request.id as Id<"req">);
        const code = 4000 + statusOf(error);
        if (error.type === "api_error") error.retry_after ??= 1;
        socket.send(JSON.stringify({ type: "error", error }));
        socket.close(code, error.type);
        return hangUp(socket, request.raw.socket);
      }
      answerPings(socket);
      const session = new StreamSession(services, socket, request.raw.socket, opening);
      sessions.add(session);
      socket.once("close", () => sessions.delete(session));
    },
  });

  const checks = repeat(
    runtime.timing.streamCheckMs,
    async () => {
      for (const session of sessions) session.check();
    },
    () => {},
  );

  return {
    async stop() {
      await Promise.all([checks.stop(), ...[...sessions].map((session) => session.handOver())]);
      await slots.stop();
    },
  };
}
