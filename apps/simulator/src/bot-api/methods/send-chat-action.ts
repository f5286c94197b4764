import { badRequest } from "../../http/bot-api-errors.ts";
import { activityChange } from "../../world/chats.ts";
import type { Call } from "../call.ts";
import { targetTopic, writableChat } from "../targets.ts";

const DURATION_MS = 5_000;
const ACTIONS = [
  "typing",
  "upload_photo",
  "record_video",
  "upload_video",
  "record_voice",
  "upload_voice",
  "upload_document",
  "choose_sticker",
  "find_location",
  "record_video_note",
  "upload_video_note",
];

export function sendChatAction(call: Call): true {
  const { world, bot, params } = call;
  const chat = writableChat(call);
  targetTopic(call, chat);
  const action = params.string("action");
  if (!ACTIONS.includes(action)) throw badRequest("wrong parameter action in request");
  call.floodLimits?.admitChatAction(bot.id, chat.person.id);
  const current = { action, untilMs: world.now() + DURATION_MS };
  world.commit(activityChange(bot, chat, { ...chat.activity, count: chat.activity.count + 1, current }));
  return true;
}
