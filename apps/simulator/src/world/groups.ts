import { randomInt } from "node:crypto";
import type { Bot, Chat, Group, Person } from "./model.ts";
import { writeToBot } from "./people.ts";
import { membershipUpdate, OWNER } from "./telegram-shapes.ts";
import { queueUpdates } from "./updates.ts";
import type { World } from "./world.ts";

const SUPERGROUP_IDS = -1_000_000_000_000;

/** Follows a group that has become a supergroup. */
export function findGroup(world: World, id: number): { bot: Bot; chat: Chat; group: Group } | undefined {
  const group = world.people.get(id)?.group;
  if (group?.movedTo) return findGroup(world, group.movedTo);
  const bot = [...world.bots.values()].find(({ chats }) => chats.has(id));
  return group && bot && { bot, chat: bot.chats.get(id) as Chat, group };
}

export function createGroup(world: World, bot: Bot, name: string, group: Group): Person {
  const person = { id: (group.supergroup ? SUPERGROUP_IDS : 0) - randomInt(1_000_000, 2 ** 32), name, group };
  world.commit({ type: "person", person }, { type: "chat", botId: bot.id, userId: person.id, blocked: false });
  return world.people.get(person.id) as Person;
}

export function changeGroup(world: World, { person }: Chat, name: string, changes: Partial<Group>): void {
  world.commit({ type: "person", person: { ...person, name, group: { ...(person.group as Group), ...changes } } });
}

/** Tells the bot where it stands in the group now. */
export function announceMembership(world: World, bot: Bot, chat: Chat, was: "left" | "member"): void {
  world.commit(...queueUpdates(world, bot, [membershipUpdate(bot, chat, was, world.unixTime())]));
}

/** The messages stay in the old chat, and the new one counts its own from 1. */
export function makeSupergroup(world: World, bot: Bot, old: Chat, newFirst: boolean): Chat {
  const { id, name, group } = old.person;
  const person = createGroup(world, bot, name, { ...(group as Group), supergroup: true });
  changeGroup(world, old, name, { movedTo: person.id });
  const notices = [
    [old.person, { migrate_to_chat_id: person.id }],
    [person, { migrate_from_chat_id: id }],
  ] as const;
  for (const [chat, notice] of newFirst ? notices.toReversed() : notices)
    writeToBot(world, bot, chat, { notice, author: OWNER });
  return bot.chats.get(person.id) as Chat;
}
