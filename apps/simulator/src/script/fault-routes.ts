import { STATUS_CODES } from "node:http";
import type { FastifyInstance } from "fastify";
import * as v from "valibot";
import { BotApiError, tooManyRequests } from "../bot-api/errors.ts";
import type { Faults } from "../bot-api/faults.ts";
import { findMethod, methodNames } from "../bot-api/method-table.ts";
import { RequestError } from "../http/request-error.ts";
import type { World } from "../world/world.ts";
import { anyText, botReference, chosenBot, readBody, userId, wholeNumber } from "./input.ts";

const faultFields = {
  bot: botReference,
  user_id: v.optional(userId),
  method: v.optional(
    v.pipe(
      anyText,
      v.check((name) => findMethod(name) !== undefined, `must be one of ${methodNames.join(", ")}`),
    ),
  ),
  mode: v.picklist(["fail", "hang", "lose_answer"], "must be fail, hang or lose_answer"),
  count: v.optional(wholeNumber(1, Number.MAX_SAFE_INTEGER), 1),
  status: v.optional(wholeNumber(400, 599)),
  description: v.optional(anyText),
  retry_after: v.optional(wholeNumber(0, 2 ** 31 - 1)),
};

export function addFaultRoutes(app: FastifyInstance, world: World, faults: Faults): void {
  app.post("/faults", async (request, reply) => {
    const { bot, user_id, method, mode, count, ...failure } = readBody(faultFields, request.body);
    if (mode !== "fail" && Object.keys(failure).length > 0) {
      throw new RequestError(400, '"status", "description" and "retry_after" go only with the mode "fail".');
    }
    const { id: botId, username } = chosenBot(world, bot);
    const target = { botId, userId: user_id, method: method?.toLowerCase(), count };
    faults.add(mode === "fail" ? { ...target, mode, error: describeFailure(failure) } : { ...target, mode });
    reply.code(201);
    return { bot: username, user_id, method, mode, count, ...failure };
  });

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
