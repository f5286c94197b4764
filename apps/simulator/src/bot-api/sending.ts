import type { Message } from "@grammyjs/types";
import * as v from "valibot";
import { badRequest } from "../http/bot-api-errors.ts";
import { activityChange, findMessage, messageChange } from "../world/chats.ts";
import type { Chat, ChatMessage, Content } from "../world/model.ts";
import { telegramMessage } from "../world/telegram-shapes.ts";
import type { Call } from "./call.ts";
import { readKeyboard } from "./keyboard.ts";
import { targetTopic, writableChat } from "./targets.ts";

const replyParameters = v.object({
  message_id: v.pipe(v.union([v.number(), v.string()]), v.transform(Number), v.integer()),
  allow_sending_without_reply: v.optional(v.boolean()),
});

/** What every send method does once it has its content: finds the chat, checks the reply, and delivers. */
export function sendToChat(call: Call, content: Content): Message {
  const { world, bot, params } = call;
  const keyboard = readKeyboard(params.json("reply_markup"));
  const chat = writableChat(call);
  const message: ChatMessage = {
    id: chat.messages.length + 1,
    from: "bot",
    date: world.unixTime(),
    ...content,
    keyboard,
    topic: targetTopic(call, chat),
    reply_to: repliedMessageId(call, chat),
  };
  call.floodLimits?.admitMessage(bot.id, chat.person.id);
  const { count, current, draft } = chat.activity;
  const endOfTyping = current || draft ? [activityChange(bot, chat, { count })] : [];
  world.commit(messageChange(bot, chat, message), ...endOfTyping);
  return telegramMessage(bot, chat, message);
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
  if (findMessage(chat, message_id)) return message_id;
  if (message_id <= 0 || allow_sending_without_reply) return undefined;
  throw badRequest("message to be replied not found");
}
