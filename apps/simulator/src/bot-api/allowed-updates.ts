import type { Call } from "./call.ts";

const UPDATE_TYPES = [
  "message",
  "edited_message",
  "channel_post",
  "edited_channel_post",
  "business_connection",
  "business_message",
  "edited_business_message",
  "deleted_business_messages",
  "guest_message",
  "message_reaction",
  "message_reaction_count",
  "inline_query",
  "chosen_inline_result",
  "callback_query",
  "shipping_query",
  "pre_checkout_query",
  "purchased_paid_media",
  "poll",
  "poll_answer",
  "my_chat_member",
  "chat_member",
  "chat_join_request",
  "chat_boost",
  "removed_chat_boost",
  "managed_bot",
  "stopped_message_generation",
];

/** Stores the call's `allowed_updates`. Without a list the previous setting stays; unknown names are ignored. */
export function rememberAllowedUpdates({ world, bot, params }: Call): void {
  const requested = params.json("allowed_updates");
  if (!Array.isArray(requested)) return;
  const allowedUpdates = UPDATE_TYPES.filter((type) => requested.includes(type));
  if (allowedUpdates.join() === bot.allowedUpdates.join()) return;
  world.commit({ type: "settings", botId: bot.id, settings: { allowedUpdates } });
}
