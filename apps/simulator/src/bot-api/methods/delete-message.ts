import { badRequest } from "../../http/bot-api-errors.ts";
import { messageChange } from "../../world/chats.ts";
import type { Call } from "../call.ts";
import { targetMessage } from "../targets.ts";

const MAX_AGE_SECONDS = 48 * 3600;

/** In a private chat a bot may delete the person's messages too. */
export function deleteMessage(call: Call): true {
  const { world, bot } = call;
  const { chat, message } = targetMessage(call, "delete");
  if (world.unixTime() - message.date > MAX_AGE_SECONDS) throw badRequest("message can't be deleted for everyone");
  world.commit(messageChange(bot, chat, { ...message, deleted: true }));
  return true;
}
