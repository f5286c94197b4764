import type { FastifyInstance } from "fastify";
import * as v from "valibot";
import { RequestError } from "../http/request-error.ts";
import { cleanText } from "../text/clean.ts";
import { countCodePoints, isBlank, MAX_MESSAGE_CODE_POINTS } from "../text/format.ts";
import type { FormattedText } from "../world/model.ts";
import { meetPerson, setBlocked, writeToBot } from "../world/people.ts";
import type { World } from "../world/world.ts";
import { anyText, botReference, chosenBot, displayName, messageId, readBody, readFields, userId } from "./input.ts";

const actions = {
  text: v.optional(anyText),
  block: v.optional(v.boolean("must be true or false")),
};

const actionFields = {
  ...actions,
  bot: botReference,
  name: v.optional(displayName),
  username: v.optional(v.pipe(anyText, v.regex(/^\w{1,32}$/, 'must be 1 to 32 letters, digits or "_"'))),
  reply_to: v.optional(messageId),
};

/** What a person does. */
export function addPersonRoutes(app: FastifyInstance, world: World): void {
  app.get("/people", async () => ({ data: [...world.people.values()] }));

  app.post("/people/:user_id/messages", async (request, reply) => {
    const { user_id } = readFields({ user_id: userId }, request.params);
    const body = readBody(actionFields, request.body);
    if (Object.keys(actions).filter((action) => action in body).length !== 1) {
      throw new RequestError(400, `Give exactly one of: ${Object.keys(actions).join(", ")}.`);
    }
    const bot = chosenBot(world, body.bot);
    if (body.reply_to !== undefined && !bot.chats.get(user_id)?.messages[body.reply_to - 1]) {
      throw new RequestError(400, '"reply_to" must be the id of a message in this chat.');
    }

    if (body.block !== undefined) {
      setBlocked(world, bot, meetPerson(world, user_id, body), body.block);
      return { blocked: body.block };
    }
    const content = { ...typedText(body.text ?? ""), reply_to: body.reply_to };
    reply.code(201);
    return writeToBot(world, bot, meetPerson(world, user_id, body), content);
  });
}

function typedText(raw: string): FormattedText {
  const { text } = cleanText(raw);
  if (isBlank(text)) throw new RequestError(400, '"text" must not be blank.');
  if (countCodePoints(text) > MAX_MESSAGE_CODE_POINTS) {
    throw new RequestError(400, `"text" must be at most ${MAX_MESSAGE_CODE_POINTS} characters, as on Telegram.`);
  }
  const command = /^\/\w{1,64}(@\w{3,32})?(?![\p{L}\p{N}_/])/u.exec(text)?.[0];
  return command ? { text, entities: [{ type: "bot_command", offset: 0, length: command.length }] } : { text };
}
