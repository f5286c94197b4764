import { STATUS_CODES } from "node:http";
import type { FastifyInstance } from "fastify";
import * as v from "valibot";
import { DOWNLOAD, type FaultEffect, type Faults } from "./bot-api/faults.ts";
import { methodNames } from "./bot-api/method-table.ts";
import { BotApiError, tooManyRequests } from "./http/bot-api-errors.ts";
import { RequestError } from "./http/request-error.ts";
import { chosenSender, type Failure, type Vendor } from "./phones/vendor.ts";
import {
  anyText,
  botReference,
  chosenBot,
  groupId,
  readBody,
  readFields,
  userId,
  wholeNumber,
} from "./script/input.ts";
import type { World } from "./world/world.ts";

const SECONDS = "must be a number from 0 to 3600";

const faultFields = {
  bot: botReference,
  line: v.optional(anyText),
  number: v.optional(anyText),
  workspace: v.optional(anyText),
  server: v.optional(anyText),
  user_id: v.optional(v.union([userId, groupId], "must be the id of a person or a group")),
  address: v.optional(anyText),
  method: v.optional(anyText),
  mode: v.picklist(
    ["fail", "fail_after", "hang", "lose_answer", "delay"],
    "must be fail, fail_after, hang, lose_answer or delay",
  ),
  skip: v.optional(wholeNumber(0, Number.MAX_SAFE_INTEGER)),
  seconds: v.optional(v.pipe(v.number(SECONDS), v.minValue(0, SECONDS), v.maxValue(3600, SECONDS))),
  count: v.optional(wholeNumber(1, Number.MAX_SAFE_INTEGER), 1),
  status: v.optional(wholeNumber(400, 599)),
  description: v.optional(anyText),
  retry_after: v.optional(wholeNumber(0, 2 ** 31 - 1)),
  code: v.optional(wholeNumber(0, 2 ** 31 - 1)),
};

type Aim = Pick<
  v.InferOutput<v.ObjectSchema<typeof faultFields, undefined>>,
  "bot" | "line" | "number" | "workspace" | "server" | "user_id" | "address"
>;

export function addFaultRoutes(app: FastifyInstance, world: World, faults: Faults, vendors: Vendor[]): void {
  app.post("/faults", async (request, reply) => {
    const body = readBody(faultFields, request.body);
    const { method, mode, count, skip = 0, seconds, status, description, code, retry_after } = body;
    const { methods, describe, username, ...target } = aimedAt(world, vendors, body);
    if (method !== undefined && !methods.some((known) => known.toLowerCase() === method.toLowerCase())) {
      throw new RequestError(400, `"method" must be one of ${methods.join(", ")}.`);
    }
    const fails = mode === "fail" || mode === "fail_after";
    if (!fails && [status, description, code, retry_after].some((each) => each !== undefined)) {
      throw new RequestError(
        400,
        '"status", "description", "code" and "retry_after" go only with the modes "fail" and "fail_after".',
      );
    }
    if ((mode === "delay") !== (seconds !== undefined)) {
      throw new RequestError(400, '"seconds" and the mode "delay" go together.');
    }
    const effect: FaultEffect = fails ? { mode, error: describe(body) } : { mode, seconds };
    faults.add({ ...target, method: method?.toLowerCase(), count, skip, ...effect });
    reply.code(201);
    return { ...body, bot: username };
  });

  app.get("/faults", async () => ({ left: faults.left() }));

  app.delete("/faults", async () => {
    faults.clear();
    return {};
  });
}

function aimedAt(world: World, vendors: Vendor[], aim: Aim) {
  if ([aim.bot, aim.line, aim.number, aim.workspace, aim.server].filter((each) => each !== undefined).length > 1) {
    throw new RequestError(400, 'Give at most one of "bot", "line", "number", "workspace" and "server".');
  }
  const vendor = vendors.find(({ noun }) => aim[noun] !== undefined);
  // The calls of a workspace or a server name no person, so a fault with an address would never hit.
  const takesAddress = vendor?.noun === "line" || vendor?.noun === "number";
  if ((vendor && aim.user_id !== undefined) || (!takesAddress && aim.address !== undefined)) {
    throw new RequestError(400, '"user_id" goes with a bot, and "address" with a line or a number.');
  }
  if (vendor) {
    const { id } = chosenSender(vendor, aim[vendor.noun] ?? "");
    const { address } = readFields({ address: v.optional(vendor.address) }, { address: aim.address });
    return { senderId: id, userId: address, methods: vendor.methods, describe: vendor.failure };
  }
  const { id, username } = chosenBot(world, aim.bot);
  return { senderId: id, userId: aim.user_id, methods: [...methodNames, DOWNLOAD], describe: botFailure, username };
}

function botFailure(failure: Failure): Error {
  if (failure.code !== undefined) throw new RequestError(400, '"code" goes only with a line or a number.');
  const { description, retry_after, status = retry_after === undefined ? 500 : 429 } = failure;
  if (status === 429) {
    const seconds = retry_after ?? 1;
    return description === undefined ? tooManyRequests(seconds) : new BotApiError(429, description, seconds);
  }
  if (retry_after !== undefined) throw new RequestError(400, '"retry_after" goes only with the status 429.');
  return new BotApiError(status, description ?? STATUS_CODES[status] ?? "Error");
}
