import { RequestError } from "../http/request-error.ts";
import { findButton, findMessage } from "../world/chats.ts";
import type { Bot, Chat, ChatMessage, Person } from "../world/model.ts";
import { editAsPerson, reactAsPerson, tapButton } from "../world/people.ts";
import { REACTIONS } from "../world/reactions.ts";
import type { World } from "../world/world.ts";
import type { ActionBody } from "./action-fields.ts";
import { typedCaption, typedText } from "./person-text.ts";
import { tapView } from "./views.ts";

// What a person does to a message that is already in the chat.

/** With `message`, any data goes through, as from a phone that still shows a button which has since gone. */
export function tap(
  world: World,
  bot: Bot,
  chat: Chat | undefined,
  { tap: wanted = "", message: id }: ActionBody,
  by: () => Person,
) {
  const buttonOf = (message: ChatMessage) => findButton(message, wanted);
  const message =
    id === undefined ? chat?.messages.findLast((each) => !each.deleted && buttonOf(each)) : chat?.messages[id - 1];
  if (!chat || message?.from !== "bot") {
    throw new RequestError(
      400,
      id === undefined
        ? "No message has a button with that label or data."
        : '"message" must be the id of a message from the bot.',
    );
  }
  const button = buttonOf(message);
  if (button?.url) throw new RequestError(400, "That button opens a link, which the bot is not told.");
  return tapView(tapButton(world, bot, chat, message, button?.data ?? wanted, by()));
}

export function react(
  world: World,
  bot: Bot,
  chat: Chat | undefined,
  { reaction = "", message: id }: ActionBody,
  by: () => Person,
) {
  const emoji = reaction.replaceAll("\ufe0f", "");
  if (emoji !== "" && !REACTIONS.includes(emoji)) {
    throw new RequestError(400, `"reaction" must be "" or one of Telegram's: ${REACTIONS.join(" ")}`);
  }
  const message =
    id === undefined ? chat?.messages.findLast((each) => each.from === "bot" && !each.deleted) : findMessage(chat, id);
  if (!chat || !message) throw new RequestError(400, "There is no such message to react to.");
  reactAsPerson(world, bot, chat, message, emoji || undefined, by());
  return { message: message.id, reaction: emoji };
}

export function edit(world: World, bot: Bot, chat: Chat | undefined, body: ActionBody): ChatMessage {
  const message = findMessage(chat, body.edit);
  if (!chat || message?.from !== "person" || message.card || !takesCaption(message.file?.kind)) {
    throw new RequestError(400, '"edit" must be the id of a text or captioned file that this person sent.');
  }
  const raw = body.text ?? body.caption;
  if (raw === undefined) throw new RequestError(400, '"edit" needs the new "text" or "caption".');
  const content = message.file ? typedCaption(raw, body.entities) : typedText(raw, body.entities);
  return editAsPerson(world, bot, chat, message, content);
}

export function takesCaption(kind: string | undefined): boolean {
  return kind !== "sticker" && kind !== "video_note";
}
