import type { FastifyInstance } from "fastify";
import * as v from "valibot";
import { announceMembership, changeGroup, createGroup, makeSupergroup } from "../world/groups.ts";
import type { Chat, Group } from "../world/model.ts";
import { writeToBot } from "../world/people.ts";
import { OWNER } from "../world/telegram-shapes.ts";
import type { World } from "../world/world.ts";
import { botReference, chosenBot, chosenGroup, displayName, flag, groupId, readBody, readFields } from "./input.ts";
import { topicsOf } from "./views.ts";

const settings = { title: v.optional(displayName), admin: flag, privacy: flag, supergroup: flag };

function groupView({ person: { id, name, group }, messages, blocked }: Chat) {
  const { movedTo: _, ...rest } = group as Group;
  return { id, title: name, ...rest, removed: blocked, topics: topicsOf(messages) };
}

/** What a group's owner does. Its members act through the people's routes. */
export function addGroupRoutes(app: FastifyInstance, world: World): void {
  app.get("/groups", async (request) => {
    const { chats } = chosenBot(world, readFields({ bot: botReference }, request.query).bot);
    return { data: [...chats.values()].filter(({ person: { group } }) => group && !group.movedTo).map(groupView) };
  });

  app.post("/groups", async (request, reply) => {
    const body = readBody({ ...settings, bot: botReference, forum: flag }, request.body);
    const { title = "Group", admin = false, privacy = true, forum = false, supergroup = false } = body;
    const bot = chosenBot(world, body.bot);
    const chat = bot.chats.get(
      createGroup(world, bot, title, { admin, privacy, forum, supergroup: supergroup || forum }).id,
    ) as Chat;
    announceMembership(world, bot, chat, "left");
    reply.code(201);
    return groupView(chat);
  });

  app.patch("/groups/:id", async (request) => {
    const { bot, chat, group } = chosenGroup(world, readFields({ id: groupId }, request.params).id);
    const body = readBody({ ...settings, removed: flag, new_first: flag }, request.body);
    const { title = chat.person.name, admin = group.admin, privacy = group.privacy, removed = chat.blocked } = body;
    const [isRenamed, wasRemoved] = [title !== chat.person.name, chat.blocked];
    changeGroup(world, chat, title, { admin, privacy });
    world.commit({ type: "chat", botId: bot.id, userId: chat.person.id, blocked: removed });
    if (removed !== wasRemoved || admin !== group.admin)
      announceMembership(world, bot, chat, wasRemoved ? "left" : "member");
    if (isRenamed) writeToBot(world, bot, chat.person, { notice: { new_chat_title: title }, author: OWNER });
    return groupView(
      body.supergroup && !group.supergroup ? makeSupergroup(world, bot, chat, body.new_first === true) : chat,
    );
  });
}
