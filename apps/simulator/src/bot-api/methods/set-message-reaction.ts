import * as v from "valibot";
import { badRequest } from "../../http/bot-api-errors.ts";
import { messageChange } from "../../world/chats.ts";
import { REACTIONS } from "../../world/reactions.ts";
import type { Call } from "../call.ts";
import { targetMessage } from "../targets.ts";

const reactionList = v.optional(v.array(v.object({ type: v.string(), emoji: v.optional(v.string(), "") })), []);

export function setMessageReaction(call: Call): true {
  const { world, bot, params } = call;
  const given = v.safeParse(reactionList, params.json("reaction"));
  if (!given.success) throw badRequest("can't parse reaction types JSON object");
  const { chat, message } = targetMessage(call, "react");
  const [reaction, ...more] = given.output;
  if (more.length > 0) throw badRequest("REACTIONS_TOO_MANY");
  if (reaction && !(reaction.type === "emoji" && REACTIONS.includes(reaction.emoji))) {
    throw badRequest("REACTION_INVALID");
  }
  world.commit(messageChange(bot, chat, { ...message, reactions: { ...message.reactions, bot: reaction?.emoji } }));
  return true;
}
