import type { Change } from "./changes.ts";
import type { Bot, ChatMessage, Person } from "./model.ts";
import { blockUpdate, telegramMessage } from "./telegram-shapes.ts";
import { queueUpdates } from "./updates.ts";
import type { World } from "./world.ts";

/** Creates the person on first sight. A name or username that is given replaces the stored one. */
export function meetPerson(world: World, id: number, profile: { name?: string; username?: string }): Person {
  const known = world.people.get(id);
  const name = profile.name ?? known?.name ?? `Person ${id}`;
  const username = profile.username ?? known?.username;
  if (name !== known?.name || username !== known.username) {
    world.commit({ type: "person", person: { id, name, username } });
  }
  return world.people.get(id) as Person;
}

/** Writing to a blocked bot unblocks it first, as the app's Restart button does. */
export function writeToBot(
  world: World,
  bot: Bot,
  person: Person,
  content: Omit<ChatMessage, "id" | "from" | "date">,
): ChatMessage {
  const known = bot.chats.get(person.id);
  const chat = known ?? { person, blocked: false, messages: [] };
  const message: ChatMessage = { id: chat.messages.length + 1, from: "person", date: world.unixTime(), ...content };
  world.commit(
    ...(!known || known.blocked ? [chatChange(bot, person, false)] : []),
    { type: "message", botId: bot.id, userId: person.id, message },
    ...queueUpdates(world, bot, [
      ...(chat.blocked ? [blockUpdate(bot, person, false, message.date)] : []),
      { message: telegramMessage(bot, chat, message) },
    ]),
  );
  return message;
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
