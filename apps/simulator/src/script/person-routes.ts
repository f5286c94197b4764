import type { FastifyInstance } from "fastify";
import type { Upload } from "../files/store.ts";
import { type Multipart, withBody } from "../http/multipart.ts";
import { RequestError } from "../http/request-error.ts";
import { findMessage } from "../world/chats.ts";
import type { Chat, Content, Person } from "../world/model.ts";
import { meetPerson, setBlocked, writeToBot } from "../world/people.ts";
import { REACTIONS } from "../world/reactions.ts";
import { personUser } from "../world/telegram-shapes.ts";
import { queueUnfiltered } from "../world/updates.ts";
import type { World } from "../world/world.ts";
import { type ActionBody, actionFields, actions, cards, isFile, MAX_FILE_BYTES, soleAction } from "./action-fields.ts";
import { chosenBot, chosenGroup, readBody, readFields, userId } from "./input.ts";
import { edit, react, takesCaption, tap } from "./message-actions.ts";
import { personCard, personFile } from "./person-content.ts";
import { typedCaption, typedText } from "./person-text.ts";
import { messageView } from "./views.ts";

/** Room for the largest file a bot can download, in base64. Larger ones come as multipart, or as a `size`. */
export const MAX_JSON_BYTES = 32 * 2 ** 20;

const isCard = (action: string): action is keyof typeof cards => action in cards;

/** The actions that each optional field goes with. */
const GOES_WITH: Record<string, (action: string) => boolean> = {
  message: (action) => action === "tap" || action === "reaction",
  caption: (action) => action === "edit" || (isFile(action) && takesCaption(action)),
  entities: (action) => action === "text" || action === "edit" || isFile(action),
  album: isFile,
  live: (action) => action === "photo",
};

/** What a person does. */
export function addPersonRoutes(app: FastifyInstance, world: World): void {
  app.get("/people", async () => ({ data: [...world.people.values()].filter(({ group }) => !group) }));
  app.get("/reactions", async () => ({ data: REACTIONS }));

  app.post("/people/:user_id/messages", { bodyLimit: MAX_JSON_BYTES }, (request, reply) =>
    withBody(world, request, MAX_FILE_BYTES, async (raw) => {
      const { user_id } = readFields({ user_id: userId }, request.params);
      const { json, upload } = splitBody(raw);
      const body = readBody(actionFields, json);
      const action = chosenAction(body);
      const inGroup = body.group === undefined ? undefined : chosenGroup(world, body.group);
      const bot = inGroup?.bot ?? chosenBot(world, body.bot);
      const chat = inGroup?.chat ?? bot.chats.get(user_id);
      const person = () => meetPerson(world, user_id, body);
      checkPlace(chat, action, body);
      if (body.reply_to !== undefined && !findMessage(chat, body.reply_to)) {
        throw new RequestError(400, '"reply_to" must be the id of a message in this chat.');
      }
      switch (action) {
        case "block":
          setBlocked(world, bot, person(), body.block === true);
          return { blocked: body.block };
        case "tap":
          return tap(world, bot, chat, body, person);
        case "reaction":
          return react(world, bot, chat, body, person);
        case "edit":
          return messageView(edit(world, bot, chat, body), request.host);
        case "update": {
          // The queue relies on giving the ids itself.
          const { update_id: _, ...update }: Record<string, unknown> = body.update ?? {};
          world.commit(...queueUnfiltered(world, bot, [update]));
          return { update_id: bot.nextUpdateId - 1 };
        }
      }
      const content = {
        ...(noticeOf(body, chat, person) ?? (await newContent(world, action, body, upload))),
        reply_to: body.reply_to,
        ...extrasOf(body),
      };
      reply.code(201);
      const { id, name, username, is_bot } = inGroup && body.anonymous ? inGroup.chat.person : person();
      const author = inGroup && { id, name, username, is_bot };
      return messageView(
        writeToBot(world, bot, inGroup?.chat.person ?? person(), { ...content, author }),
        request.host,
      );
    }),
  );
}

function checkPlace(chat: Chat | undefined, action: string, { topic, anonymous }: ActionBody): void {
  const group = chat?.person.group;
  if (topic !== undefined && findMessage(chat, topic)?.topic !== topic)
    throw new RequestError(400, '"topic" must be an id that "new_topic" gave in this chat.');
  if (group ? action === "block" : action === "join" || anonymous)
    throw new RequestError(400, '"join" and "anonymous" go with "group", and "block" without it.');
  if (action === "new_topic" && group?.forum === false)
    throw new RequestError(400, 'A group has topics only if it was made with "forum".');
}

function noticeOf({ join, new_topic }: ActionBody, chat: Chat | undefined, person: () => Person): Content | undefined {
  if (new_topic)
    return {
      topic: (chat?.messages.length ?? 0) + 1,
      notice: { forum_topic_created: { name: new_topic, icon_color: 0x6fb9f0 } },
    };
  if (join === undefined) return undefined;
  return { notice: join ? { new_chat_members: [personUser(person())] } : { left_chat_member: personUser(person()) } };
}

const extrasOf = ({ external_reply, live, topic }: ActionBody) => ({
  ...(topic && { topic }),
  ...(external_reply && { external_reply }),
  ...(live && { live }),
});

export function splitBody(raw: Buffer | Multipart | undefined): { json?: Buffer; upload?: Upload } {
  if (raw === undefined || Buffer.isBuffer(raw)) return { json: raw };
  return { json: raw.fields.find(([name]) => name === "json")?.[1], upload: raw.uploads.get("file") };
}

function chosenAction(body: ActionBody): string {
  const action = soleAction(body, Object.keys(actions));
  for (const [field, goesWith] of Object.entries(GOES_WITH)) {
    if (field in body && !goesWith(action)) throw new RequestError(400, `"${field}" does not go with "${action}".`);
  }
  return action;
}

async function newContent(world: World, action: string, body: ActionBody, upload?: Upload): Promise<Content> {
  if (isCard(action)) return { card: personCard(action, body) };
  if (!isFile(action)) return typedText(body.text ?? "", body.entities);
  const caption = typedCaption(body.caption, body.entities);
  return { ...caption, album: body.album, file: await personFile(world.store, action, body[action] ?? {}, upload) };
}
