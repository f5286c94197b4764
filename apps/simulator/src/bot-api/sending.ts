import type { Message } from "@grammyjs/types";
import * as v from "valibot";
import type { Chat, ChatMessage } from "../world/model.ts";
import { telegramMessage } from "../world/telegram-shapes.ts";
import type { Call } from "./call.ts";
import { badRequest, forbidden, notSimulated } from "./errors.ts";

const replyParameters = v.object({
  message_id: v.pipe(v.union([v.number(), v.string()]), v.transform(Number), v.integer()),
  allow_sending_without_reply: v.optional(v.boolean()),
});

/** What every send method does once it has its content: finds the chat, checks the reply, and delivers. */
export function sendToChat(call: Call, content: Omit<ChatMessage, "id" | "from" | "date" | "reply_to">): Message {
  const { world, bot, params } = call;
  if (params.string("reply_markup") !== "") throw notSimulated("reply_markup");
  const chat = writableChat(call);
  const message: ChatMessage = {
    id: chat.messages.length + 1,
    from: "bot",
    date: world.unixTime(),
    ...content,
    reply_to: repliedMessageId(call, chat),
  };
  call.floodLimits?.admitMessage(bot.id, chat.person.id);
  world.commit({ type: "message", botId: bot.id, userId: chat.person.id, message });
  return telegramMessage(bot, chat, message);
}

function writableChat({ bot, params }: Call): Chat {
  const chatId = params.string("chat_id");
  if (chatId === "") throw badRequest("chat_id is empty");
  const chat = /^\d+$/.test(chatId) ? bot.chats.get(Number(chatId)) : undefined;
  if (!chat) throw badRequest("chat not found");
  if (chat.blocked) throw forbidden("bot was blocked by the user");
  if (chat.messages.length === 0) throw forbidden("bot can't initiate conversation with a user");
  return chat;
}

function repliedMessageId({ params }: Call, chat: Chat): number | undefined {
  const given = params.json("reply_parameters");
  const olderForm = {
    message_id: params.integer("reply_to_message_id", 0),
    allow_sending_without_reply: params.boolean("allow_sending_without_reply"),
  };
  const reply = v.safeParse(replyParameters, given === undefined ? olderForm : given);
  if (!reply.success) throw badRequest("can't parse reply parameters JSON object");
  const { message_id, allow_sending_without_reply } = reply.output;
  if (chat.messages[message_id - 1]) return message_id;
  if (message_id <= 0 || allow_sending_without_reply) return undefined;
  throw badRequest("message to be replied not found");
}
