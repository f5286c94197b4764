import { STATUS_CODES } from "node:http";
import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { hangUpSignal } from "../http/hang-up.ts";
import type { World } from "../world/world.ts";
import { BotApiError } from "./errors.ts";
import type { Faults } from "./faults.ts";
import type { FloodLimits } from "./flood-limits.ts";
import { findMethod } from "./method-table.ts";
import { readParams } from "./params.ts";
import { authenticate } from "./tokens.ts";

type BotApiRoute = { Params: { token: string; method: string }; Body: Buffer | undefined };

export function addBotApiRoutes(app: FastifyInstance, world: World, faults: Faults, floodLimits?: FloodLimits): void {
  app.route<BotApiRoute>({
    method: ["GET", "POST"],
    url: "/bot:token/:method",
    errorHandler: sendRefusal,
    async handler(request, reply) {
      const params = await readParams(request.url, request.headers["content-type"], request.body);
      const bot = authenticate(world, request.params.token, floodLimits);
      const method = findMethod(request.params.method);
      if (!method) throw new BotApiError(404, "Not Found: method not found");
      const run = async () => method({ world, bot, params, floodLimits, hangUp: () => hangUpSignal(reply) });

      const fault = faults.take(bot.id, request.params.method.toLowerCase(), Number(params.string("chat_id")) || 0);
      if (!fault) return { ok: true, result: await run() };
      if (fault.mode === "fail") throw fault.error;
      // From here on nothing is written to the socket.
      reply.hijack();
      if (fault.mode === "lose_answer") {
        await Promise.allSettled([run()]);
        if (!request.socket.destroyed) request.socket.resetAndDestroy();
      }
    },
  });
}

function sendRefusal(error: FastifyError, _request: FastifyRequest, reply: FastifyReply): void {
  const { code, message, retryAfterSeconds } = error instanceof BotApiError ? error : translate(error);
  if (retryAfterSeconds !== undefined) reply.header("retry-after", retryAfterSeconds);
  reply.code(code).send({
    ok: false,
    error_code: code,
    description: message,
    parameters: retryAfterSeconds === undefined ? undefined : { retry_after: retryAfterSeconds },
  });
}

function translate({ statusCode = 500, message }: FastifyError): BotApiError {
  if (statusCode === 413) return new BotApiError(413, "Request Entity Too Large");
  return new BotApiError(statusCode, `${STATUS_CODES[statusCode]}: ${message}`);
}
