import { randomBytes } from "node:crypto";
import type { Change } from "./changes.ts";
import { messageChange } from "./chats.ts";
import type { Bot, Chat, ChatMessage, Content, FormattedText, Person, Tap } from "./model.ts";
import { emptyChat } from "./model.ts";
import { isHeard } from "./privacy.ts";
import { blockUpdate, reactionUpdate, tapUpdate, telegramMessage } from "./telegram-shapes.ts";
import { queueUpdates } from "./updates.ts";
import type { World } from "./world.ts";

/** Creates the person on first sight. A name or username that is given replaces the stored one. */
export function meetPerson(
  world: World,
  id: number,
  profile: { name?: string; username?: string; is_bot?: boolean },
): Person {
  const known = world.people.get(id);
  const name = profile.name ?? known?.name ?? `Person ${id}`;
  const username = profile.username ?? known?.username;
  const is_bot = profile.is_bot ?? known?.is_bot;
  if (name !== known?.name || username !== known.username || is_bot !== known.is_bot) {
    world.commit({ type: "person", person: { id, name, username, is_bot } });
  }
  return world.people.get(id) as Person;
}

/** Writing to a blocked bot unblocks it first, as the app's Restart button does. */
export function writeToBot(world: World, bot: Bot, person: Person, content: Content): ChatMessage {
  const known = bot.chats.get(person.id);
  const chat = known ?? emptyChat(person);
  const message: ChatMessage = { id: chat.messages.length + 1, from: "person", date: world.unixTime(), ...content };
  const unblocks = chat.blocked && !person.group;
  if (!isHeard(bot, chat, message)) message.unheard = true;
  world.commit(
    ...(!known || unblocks ? [chatChange(bot, person, false)] : []),
    messageChange(bot, chat, message),
    ...queueUpdates(world, bot, [
      ...(unblocks ? [blockUpdate(bot, person, false, message.date)] : []),
      ...(message.unheard ? [] : [{ message: telegramMessage(bot, chat, message) }]),
    ]),
  );
  return message;
}

export function editAsPerson(
  world: World,
  bot: Bot,
  chat: Chat,
  old: ChatMessage,
  content: Partial<FormattedText>,
): ChatMessage {
  const editDate = world.unixTime();
  const message = { ...old, text: content.text, entities: content.entities, editDate };
  const edited_message = { ...telegramMessage(bot, chat, message), edit_date: editDate };
  world.commit(
    messageChange(bot, chat, message),
    ...queueUpdates(world, bot, isHeard(bot, chat, message) ? [{ edited_message }] : []),
  );
  return message;
}

export function reactAsPerson(
  world: World,
  bot: Bot,
  chat: Chat,
  message: ChatMessage,
  emoji: string | undefined,
  by: Person,
): void {
  // In a group, only an admin bot is told.
  const isTold = chat.person.group?.admin ?? true;
  if (emoji === message.reactions?.person) return;
  world.commit(
    messageChange(bot, chat, { ...message, reactions: { ...message.reactions, person: emoji } }),
    ...queueUpdates(world, bot, isTold ? [reactionUpdate(chat.person, by, message, emoji, world.unixTime())] : []),
  );
}

export function tapButton(world: World, bot: Bot, chat: Chat, message: ChatMessage, data: string, by: Person): Tap {
  // Telegram's ids are 64-bit numbers in a string, which a client must not read as a number.
  const tap = { id: randomBytes(8).readBigUInt64BE().toString(), messageId: message.id, data, atMs: world.now() };
  world.commit(
    { type: "tap", botId: bot.id, userId: chat.person.id, tap },
    ...queueUpdates(world, bot, [tapUpdate(bot, chat, message, tap, by)]),
  );
  return tap;
}

export function setBlocked(world: World, bot: Bot, person: Person, blocked: boolean): void {
  if (blocked === (bot.chats.get(person.id)?.blocked ?? false)) return;
  world.commit(
    chatChange(bot, person, blocked),
    ...queueUpdates(world, bot, [blockUpdate(bot, person, blocked, world.unixTime())]),
  );
}

function chatChange(bot: Bot, person: Person, blocked: boolean): Change {
  return { type: "chat", botId: bot.id, userId: person.id, blocked };
}
