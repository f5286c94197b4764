import type { Message } from "@grammyjs/types";
import { badRequest } from "../../http/bot-api-errors.ts";
import { messageChange } from "../../world/chats.ts";
import type { ChatMessage, Content, FormattedText } from "../../world/model.ts";
import { telegramMessage } from "../../world/telegram-shapes.ts";
import type { Call } from "../call.ts";
import { readKeyboard } from "../keyboard.ts";
import { targetMessage } from "../targets.ts";
import { readCaption, readText } from "../texts.ts";

const NOT_MODIFIED =
  "message is not modified: specified new message content and reply markup are exactly the same as a current " +
  "content and reply markup of the message";

export function editMessageText(call: Call): Message {
  return edit(call, ({ file }) => {
    if (file) throw badRequest("there is no text in the message to edit");
    return readText(call.params);
  });
}

export function editMessageCaption(call: Call): Message {
  return edit(call, ({ file }) => {
    if (!file || file.kind === "sticker") throw badRequest("there is no caption in the message to edit");
    return readCaption(call.params);
  });
}

export function editMessageReplyMarkup(call: Call): Message {
  return edit(call, (message) => message);
}

/** Every edit replaces the buttons, so one without `reply_markup` removes them. */
function edit(call: Call, newText: (message: ChatMessage) => Partial<FormattedText>): Message {
  const { world, bot, params } = call;
  const { chat, message } = targetMessage(call, "edit");
  if (message.from !== "bot") throw badRequest("message can't be edited");
  const { text, entities } = newText(message);
  const keyboard = readKeyboard(params.json("reply_markup"));
  const edited = { ...message, text, entities, keyboard, editDate: world.unixTime() };
  if (appearance(edited) === appearance(message)) throw badRequest(NOT_MODIFIED);
  world.commit(messageChange(bot, chat, edited));
  return telegramMessage(bot, chat, edited);
}

function appearance({ text, entities, keyboard }: Content): string {
  return JSON.stringify([text, entities ?? [], keyboard]);
}
