import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import * as v from "valibot";
import { hangUpSignal } from "../http/hang-up.ts";
import { chatTopic } from "../world/waiters.ts";
import type { World } from "../world/world.ts";
import { botReference, chosenBot, chosenGroup, groupId, messageId, readFields, userId } from "./input.ts";
import { chatState, detailedViews, messageView } from "./views.ts";

export const MAX_WAIT_SECONDS = 50;

/** `?after=&wait=` reads as if they were left out, which suits a shell loop's first round. */
const emptyAsZero = v.pipe(
  v.optional(v.string("must be given once"), ""),
  v.transform((text): string | number => text || 0),
);

export const watchFields = {
  after: v.pipe(emptyAsZero, messageId),
  version: v.optional(v.string("must be given once")),
  wait: v.pipe(
    emptyAsZero,
    v.transform(Number),
    v.check((seconds) => seconds >= 0, "must be a number of seconds"),
  ),
};

/** What a person sees. */
export function addChatRoutes(app: FastifyInstance, world: World): void {
  for (const root of ["/people/:user_id", "/groups/:group"]) addRoutesUnder(root, app, world);
}

function addRoutesUnder(root: string, app: FastifyInstance, world: World): void {
  app.get(`${root}/messages`, async (request, reply) => {
    const watch = watchChat(world, request, reply);
    const received = () => watch.newMessages().filter((message) => message.from === "bot");
    await watch.until(() => received().length > 0);
    return { data: received().map((message) => messageView(message, request.host)) };
  });

  app.get(`${root}/chat`, async (request, reply) => {
    const watch = watchChat(world, request, reply);
    const state = () => chatState(watch.chat(), world.now());
    const before = state();
    if (watch.version === undefined) {
      await watch.until(() => watch.newMessages().length > 0 || state().blocked !== before.blocked);
    } else {
      // Nothing is committed when typing or a draft runs out, so the wait must end by itself.
      const { current, draft } = watch.chat()?.activity ?? {};
      const endsInMs = [current, draft].map((shown) => (shown?.untilMs ?? 0) - world.now()).filter((ms) => ms > 0);
      await watch.until(() => state().version !== watch.version, Math.min(...endsInMs));
    }
    return { data: detailedViews(watch.chat(), watch.newMessages(), request.host), ...state() };
  });
}

/** The chat need not exist yet: a script may start to wait before the person has written. */
function watchChat(world: World, request: FastifyRequest, reply: FastifyReply) {
  const named = readFields({ user_id: v.optional(userId), group: v.optional(groupId) }, request.params);
  const inGroup = named.group === undefined ? undefined : chosenGroup(world, named.group);
  const user_id = inGroup?.chat.person.id ?? named.user_id ?? 0;
  const query = readFields({ bot: botReference, ...watchFields }, request.query);
  const bot = inGroup?.bot ?? chosenBot(world, query.bot);
  const waitMs = Math.min(query.wait, MAX_WAIT_SECONDS) * 1000;
  const chat = () => bot.chats.get(user_id);
  return {
    chat,
    version: query.version,
    newMessages: () => (chat()?.messages.slice(query.after) ?? []).filter((message) => !message.deleted),
    until: (isReady: () => boolean, atMostMs = waitMs) =>
      world.waiters.until(chatTopic(bot.id, user_id), isReady, Math.min(waitMs, atMostMs), hangUpSignal(reply)),
  };
}
