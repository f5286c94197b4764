import { STATUS_CODES } from "node:http";
import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { BotApiError, tooLarge } from "../http/bot-api-errors.ts";
import { hangUpSignal } from "../http/hang-up.ts";
import { withBody } from "../http/multipart.ts";
import { sendStoredFile } from "../http/stored-file.ts";
import type { World } from "../world/world.ts";
import { DOWNLOAD, type Faults } from "./faults.ts";
import type { FloodLimits } from "./flood-limits.ts";
import { findMethod } from "./method-table.ts";
import { fileAtPath } from "./methods/get-file.ts";
import { type Params, readParams } from "./params.ts";
import { authenticate } from "./tokens.ts";

const MAX_UPLOAD_BYTES = 50 * 2 ** 20;

export function addBotApiRoutes(app: FastifyInstance, world: World, faults: Faults, floodLimits?: FloodLimits): void {
  app.route<{ Params: { token: string; method: string } }>({
    method: ["GET", "POST"],
    url: "/bot:token/:method",
    errorHandler: sendRefusal,
    handler: (request, reply) =>
      withBody(world, request, MAX_UPLOAD_BYTES, async (body) => {
        const params = readParams(request.url, request.headers["content-type"], body);
        const bot = authenticate(world, request.params.token, floodLimits);
        const method = findMethod(request.params.method);
        if (!method) throw new BotApiError(404, "Not Found: method not found");
        const run = async () => method({ world, bot, params, floodLimits, hangUp: () => hangUpSignal(reply) });
        const target = {
          senderId: bot.id,
          method: request.params.method.toLowerCase(),
          userId: personOf(world, params),
        };
        return faults.around(target, reply, async () => ({ ok: true, result: await run() }));
      }),
  });

  app.get<{ Params: { token: string; "*": string } }>(
    "/file/bot:token/*",
    { errorHandler: sendRefusal },
    async (request, reply) => {
      const bot = authenticate(world, request.params.token, floodLimits);
      const found = fileAtPath(world, bot, request.params["*"]);
      if (!found) throw new BotApiError(404, "Not Found");
      const target = { senderId: bot.id, method: DOWNLOAD, userId: found.userId };
      return faults.around(target, reply, async () => {
        // Like Telegram, it does not say what the file is.
        reply.type("application/octet-stream");
        return found.thumbnail ?? sendStoredFile(world.store, found.file, reply);
      });
    },
  );
}

/** Whom a call concerns, for the faults that are aimed at one person. */
function personOf({ files, taps }: World, params: Params): number | undefined {
  const owner = files.get(params.string("file_id")) ?? taps.get(params.string("callback_query_id"));
  return owner?.userId ?? (Number(params.string("chat_id")) || undefined);
}

function sendRefusal(error: FastifyError, _request: FastifyRequest, reply: FastifyReply): void {
  const { code, message, retryAfterSeconds, migrateTo } = error instanceof BotApiError ? error : translate(error);
  if (retryAfterSeconds !== undefined) reply.header("retry-after", retryAfterSeconds);
  reply.code(code).send({
    ok: false,
    error_code: code,
    description: message,
    parameters:
      retryAfterSeconds === undefined
        ? migrateTo && { migrate_to_chat_id: migrateTo }
        : { retry_after: retryAfterSeconds },
  });
}

function translate({ statusCode = 500, message }: FastifyError): BotApiError {
  if (statusCode === 413) return tooLarge();
  return new BotApiError(statusCode, `${STATUS_CODES[statusCode]}: ${message}`);
}
