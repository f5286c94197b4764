import { badRequest } from "../../http/bot-api-errors.ts";
import { activityChange } from "../../world/chats.ts";
import type { Call } from "../call.ts";
import { targetTopic, writableChat } from "../targets.ts";
import { readText } from "../texts.ts";

const DURATION_MS = 30_000;

export function sendMessageDraft(call: Call): true {
  const { world, bot, params } = call;
  const chat = writableChat(call);
  if (chat.person.group) throw badRequest("TEXTDRAFT_PEER_INVALID");
  targetTopic(call, chat);
  const id = params.integer("draft_id", 0);
  if (id === 0) throw badRequest("draft_id must be non-zero");
  // An empty draft shows as a placeholder.
  const content = params.string("text") === "" ? { text: "" } : readText(params);
  call.floodLimits?.admitChatAction(bot.id, chat.person.id);
  const draft = { id, ...content, untilMs: world.now() + DURATION_MS };
  world.commit(activityChange(bot, chat, { count: chat.activity.count + 1, draft }));
  return true;
}
