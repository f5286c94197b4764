import type { FastifyInstance } from "fastify";
import * as v from "valibot";
import { RequestError } from "../http/request-error.ts";
import { createBot, findBot, revokeToken } from "../world/bots.ts";
import type { World } from "../world/world.ts";
import { anyText, chosenBot, displayName, readBody } from "./input.ts";

const newBotFields = {
  username: v.optional(
    v.pipe(
      anyText,
      v.regex(/^[a-z]\w{1,28}bot$/i, 'must be 5 to 32 letters, digits or "_", start with a letter and end in "bot"'),
    ),
  ),
  name: v.optional(displayName),
};

export function addBotRoutes(app: FastifyInstance, world: World): void {
  app.get("/bots", async () => ({
    data: Array.from(world.bots.values(), ({ id, username, name }) => ({ id, username, name })),
  }));

  app.post("/bots", async (request, reply) => {
    const profile = readBody(newBotFields, request.body);
    if (profile.username !== undefined && findBot(world, profile.username)) {
      throw new RequestError(409, `The username ${profile.username} is taken.`);
    }
    const { token, username } = createBot(world, profile);
    reply.code(201);
    return { token, username };
  });

  app.post<{ Params: { bot: string } }>("/bots/:bot/revoke", async (request) => {
    const bot = chosenBot(world, request.params.bot);
    revokeToken(world, bot);
    return { token: bot.token, username: bot.username };
  });
}
