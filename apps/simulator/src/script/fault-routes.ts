import { STATUS_CODES } from "node:http";
import type { FastifyInstance } from "fastify";
import * as v from "valibot";
import { BotApiError, tooManyRequests } from "../bot-api/errors.ts";
import { DOWNLOAD, type FaultEffect, type Faults } from "../bot-api/faults.ts";
import { findMethod, methodNames } from "../bot-api/method-table.ts";
import { RequestError } from "../http/request-error.ts";
import type { World } from "../world/world.ts";
import { anyText, botReference, chosenBot, readBody, userId, wholeNumber } from "./input.ts";

const SECONDS = "must be a number from 0 to 3600";

const faultFields = {
  bot: botReference,
  user_id: v.optional(userId),
  method: v.optional(
    v.pipe(
      anyText,
      v.check(
        (name) => name === DOWNLOAD || findMethod(name) !== undefined,
        `must be one of ${[...methodNames, DOWNLOAD].join(", ")}`,
      ),
    ),
  ),
  mode: v.picklist(["fail", "hang", "lose_answer", "delay"], "must be fail, hang, lose_answer or delay"),
  skip: v.optional(wholeNumber(0, Number.MAX_SAFE_INTEGER)),
  seconds: v.optional(v.pipe(v.number(SECONDS), v.minValue(0, SECONDS), v.maxValue(3600, SECONDS))),
  count: v.optional(wholeNumber(1, Number.MAX_SAFE_INTEGER), 1),
  status: v.optional(wholeNumber(400, 599)),
  description: v.optional(anyText),
  retry_after: v.optional(wholeNumber(0, 2 ** 31 - 1)),
};

export function addFaultRoutes(app: FastifyInstance, world: World, faults: Faults): void {
  app.post("/faults", async (request, reply) => {
    const { bot, user_id, method, mode, count, skip, seconds, ...failure } = readBody(faultFields, request.body);
    if (mode !== "fail" && Object.keys(failure).length > 0) {
      throw new RequestError(400, '"status", "description" and "retry_after" go only with the mode "fail".');
    }
    if ((mode === "delay") !== (seconds !== undefined)) {
      throw new RequestError(400, '"seconds" and the mode "delay" go together.');
    }
    const { id: botId, username } = chosenBot(world, bot);
    const effect: FaultEffect = mode === "fail" ? { mode, error: describeFailure(failure) } : { mode, seconds };
    faults.add({ botId, userId: user_id, method: method?.toLowerCase(), count, skip: skip ?? 0, ...effect });
    reply.code(201);
    return { bot: username, user_id, method, mode, count, skip, seconds, ...failure };
  });

  app.get("/faults", async () => ({ left: faults.left() }));

  app.delete("/faults", async () => {
    faults.clear();
    return {};
  });
}

function describeFailure(failure: { status?: number; description?: string; retry_after?: number }): BotApiError {
  const { description, retry_after, status = retry_after === undefined ? 500 : 429 } = failure;
  if (status === 429) {
    const seconds = retry_after ?? 1;
    return description === undefined ? tooManyRequests(seconds) : new BotApiError(429, description, seconds);
  }
  if (retry_after !== undefined) throw new RequestError(400, '"retry_after" goes only with the status 429.');
  return new BotApiError(status, description ?? STATUS_CODES[status] ?? "Error");
}
