import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import * as v from "valibot";
import { hangUpSignal } from "../http/hang-up.ts";
import { MAX_WAIT_SECONDS, watchFields } from "../script/chat-routes.ts";
import { readFields } from "../script/input.ts";
import { chatState } from "../script/views.ts";
import type { World } from "../world/world.ts";
import { PhoneChat, peopleOf } from "./chat.ts";
import { chosenSender, type Vendor } from "./vendor.ts";
import { detailedPhoneView, phoneMessageView } from "./views.ts";

/** What a person sees on their phone, and what the vendor was asked. */
export function addPhoneChatRoutes(app: FastifyInstance, world: World, vendor: Vendor): void {
  const root = `/${vendor.noun}s/:id`;

  app.get<{ Params: { id: string } }>(`${root}/calls`, async (request) => ({
    data: vendor.calls.of(chosenSender(vendor, request.params.id).id),
  }));

  app.get<{ Params: { id: string } }>(`${root}/people`, async (request) => ({
    data: peopleOf(world, chosenSender(vendor, request.params.id).id),
  }));

  app.get(`${root}/people/:address/messages`, async (request, reply) => {
    const watch = watchChat(world, vendor, request, reply);
    const received = () => watch.newMessages().filter((message) => message.from === "bot");
    await watch.until(() => received().length > 0);
    return { data: received().map((message) => phoneMessageView(message, request.host)) };
  });

  app.get(`${root}/people/:address/chat`, async (request, reply) => {
    const { chat, version, newMessages, until } = watchChat(world, vendor, request, reply);
    const state = () => chatState(chat, world.now());
    if (version === undefined) {
      await until(() => newMessages().length > 0);
    } else {
      // Nothing is committed when typing runs out, so the wait must end by itself.
      const typingEndsInMs = state().typing ? (chat.activity.current?.untilMs ?? 0) - world.now() : undefined;
      await until(() => state().version !== version, typingEndsInMs);
    }
    return { data: newMessages().map((message) => detailedPhoneView(message, request.host)), ...state() };
  });
}

/** The sender and the chat that a request's path names. */
export function chosenChat<Sender extends { id: string }>(world: World, vendor: Vendor<Sender>, params: unknown) {
  const { id, address } = readFields({ id: v.string(), address: vendor.address }, params);
  return { sender: chosenSender(vendor, id), chat: new PhoneChat(world, id, address) };
}

function watchChat(world: World, vendor: Vendor, request: FastifyRequest, reply: FastifyReply) {
  const { chat } = chosenChat(world, vendor, request.params);
  const query = readFields(watchFields, request.query);
  const waitMs = Math.min(query.wait, MAX_WAIT_SECONDS) * 1000;
  return {
    chat,
    version: query.version,
    newMessages: () => chat.messages().filter((message) => message.id > query.after),
    until: (isReady: () => boolean, atMostMs = waitMs) =>
      world.waiters.until(chat.topic, isReady, Math.min(waitMs, atMostMs), hangUpSignal(reply)),
  };
}
