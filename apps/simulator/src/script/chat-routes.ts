import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import * as v from "valibot";
import { hangUpSignal } from "../http/hang-up.ts";
import { chatTopic } from "../world/waiters.ts";
import type { World } from "../world/world.ts";
import { botReference, chosenBot, messageId, readFields, userId } from "./input.ts";

const MAX_WAIT_SECONDS = 50;

/** `?after=&wait=` reads as if they were left out, which suits a shell loop's first round. */
const emptyAsZero = v.pipe(
  v.optional(v.string("must be given once"), ""),
  v.transform((text): string | number => text || 0),
);

const queryFields = {
  bot: botReference,
  after: v.pipe(emptyAsZero, messageId),
  wait: v.pipe(
    emptyAsZero,
    v.transform(Number),
    v.check((seconds) => seconds >= 0, "must be a number of seconds"),
  ),
};

/** What a person sees. */
export function addChatRoutes(app: FastifyInstance, world: World): void {
  app.get("/people/:user_id/messages", async (request, reply) => {
    const chat = watchChat(world, request, reply);
    const received = () => chat.newMessages().filter((message) => message.from === "bot");
    await chat.until(() => received().length > 0);
    return { data: received() };
  });

  app.get("/people/:user_id/chat", async (request, reply) => {
    const chat = watchChat(world, request, reply);
    const wasBlocked = chat.isBlocked();
    await chat.until(() => chat.newMessages().length > 0 || chat.isBlocked() !== wasBlocked);
    return { data: chat.newMessages(), blocked: chat.isBlocked() };
  });
}

/** The chat need not exist yet: a script may start to wait before the person has written. */
function watchChat(world: World, request: FastifyRequest, reply: FastifyReply) {
  const { user_id } = readFields({ user_id: userId }, request.params);
  const query = readFields(queryFields, request.query);
  const bot = chosenBot(world, query.bot);
  const waitMs = Math.min(query.wait, MAX_WAIT_SECONDS) * 1000;
  return {
    newMessages: () => bot.chats.get(user_id)?.messages.slice(query.after) ?? [],
    isBlocked: () => bot.chats.get(user_id)?.blocked ?? false,
    until: (isReady: () => boolean) =>
      world.waiters.until(chatTopic(bot.id, user_id), isReady, waitMs, hangUpSignal(reply)),
  };
}
