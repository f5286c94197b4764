import type { Message } from "@switchboard/shared/contract/resources";
import { INTRODUCTION } from "./introduction.ts";
import { callRoute, fromRoute } from "./routes.ts";
import type { Tool } from "./tool.ts";
import { TURN_LOOP } from "./turn-tools.ts";

export const LIVE_INSTRUCTIONS =
  `${INTRODUCTION} This is a live key: what you send ` +
  `reaches real people, from the app's own senders. To answer whoever writes, ${TURN_LOOP} To follow one chat ` +
  "instead: list_conversations, get_conversation_messages and reply. To write first, take a sender from whoami and " +
  "send_message.";

const send = fromRoute("sendMessage");
const { content: _, reply_to: __, ...reactionOptions } = send.input.properties;

export const LIVE_TOOLS: Tool[] = [
  {
    ...fromRoute("startConversation"),
    name: "send_message",
    title: "Write to a person",
    description:
      "Writes to a person from a sender (see whoami). Unless they have written there, it spends new-contact budget; " +
      "on Telegram they must have started the bot, and WhatsApp needs a template. In a known conversation, use reply.",
  },
  {
    ...send,
    name: "reply",
    title: "Reply in a conversation",
    description:
      "Sends into a conversation. Gives the message as queued; get_conversation_messages shows whether it was sent.",
  },
  {
    ...send,
    name: "react",
    title: "React to a message",
    description: 'Puts an emoji on a message; "" removes it. `conversation` may be omitted.',
    input: {
      properties: { message: { type: "string", pattern: "^msg_.+$" }, emoji: { type: "string" }, ...reactionOptions },
      required: ["message", "emoji"],
    },
    async run(exchange, { message, emoji, ...options }) {
      const conversation =
        options.conversation || (await callRoute<Message>(exchange, "getMessage", { message })).conversation;
      return send.run(exchange, { ...options, conversation, content: { type: "reaction", message, emoji } });
    },
  },
  {
    ...fromRoute("showTyping"),
    name: "typing",
    title: "Show typing",
    description: "Shows that you are typing, until your next send and for 60 seconds at most.",
  },
  {
    ...fromRoute("listConversations"),
    name: "list_conversations",
    title: "List conversations",
    description:
      "Conversations, the last started first; page with `after` (a conversation id). `last_inbound_at` is when the " +
      "person last wrote.",
  },
  {
    ...fromRoute("listMessages"),
    name: "get_conversation_messages",
    title: "Read or await messages",
    description:
      'Messages, newest first; direction "in" is the person\'s. `after` (a message id) gives OLDER ones, `before` ' +
      "NEWER ones. To await an answer and miss none, set `wait`, and `before` to the newest id that this tool has " +
      "given you; repeat while `data` is empty or only your own.",
  },
];
