import type { Page } from "@switchboard/core/paging/pages";
import { errors } from "@switchboard/shared/contract/errors";
import type { Conversation, Sender } from "@switchboard/shared/contract/resources";
import { EVENT_TOOLS } from "./event-tools.ts";
import { INTRODUCTION } from "./introduction.ts";
import { callRoute, fromRoute, noteIfCut } from "./routes.ts";
import type { Exchange, Tool } from "./tool.ts";
import { TURN_LOOP } from "./turn-tools.ts";

export const TEST_INSTRUCTIONS =
  `${INTRODUCTION} This is a test key: it reaches only ` +
  "people who joined your app on a shared sandbox sender. To hold a conversation: 1. sandbox_join, and show your " +
  `user the link; only a person can open it. 2. Then ${TURN_LOOP} That loop is the same with a live key. To write ` +
  "first, wait_for_event until conversation.started and send_test_message. Sends may be few: whoami shows the allowance.";

const listConversations = (exchange: Exchange) => callRoute<Page<Conversation>>(exchange, "listConversations");

/** Never a guess between people. */
async function onlyConversation(exchange: Exchange): Promise<string> {
  const ids = (await listConversations(exchange)).data.map(({ id }) => id);
  if (!ids[0]) throw errors.nobodyJoined();
  if (ids.length === 1) return ids[0];
  const hint = `Give the \`conversation.id\` of the event that you answer. The newest are ${ids.slice(0, 5).join(", ")}.`;
  throw errors.invalid("conversation", "is required when the app has several", hint);
}

const send = fromRoute("sendMessage");

export const TEST_TOOLS: Tool[] = [
  {
    name: "sandbox_join",
    title: "Get the link to join",
    description:
      "Start here. Gives the ways for a person to join your app, and the conversations so far. Show your user a " +
      "sender's `address.link` to open, or `join_message` to send to it; then next_turn.",
    needs: ["read"],
    effect: "reads",
    input: { properties: {} },
    output: {
      properties: {
        join_message: { type: "string" },
        senders: { type: "array" },
        conversations: { type: "array" },
        note: { type: "string" },
      },
    },
    async run(exchange) {
      const senders = await callRoute<Page<Sender>>(exchange, "listSenders", { limit: 100 });
      const conversations = await listConversations(exchange);
      return {
        join_message: `join ${exchange.caller.joinCode}`,
        senders: senders.data,
        conversations: conversations.data.map(({ id, channel, last_inbound_at }) => ({ id, channel, last_inbound_at })),
        ...noteIfCut(conversations, "conversations"),
      };
    },
  },
  {
    ...send,
    name: "send_test_message",
    title: "Send a test message",
    description:
      "Sends to a real person who has joined. `conversation` may be omitted while the app has only one. Gives the " +
      "message as queued; a message.sent or message.failed event follows.",
    input: { ...send.input, required: send.input.required?.filter((name) => name !== "conversation") },
    run: async (exchange, args) =>
      send.run(exchange, { ...args, conversation: args.conversation || (await onlyConversation(exchange)) }),
  },
  ...EVENT_TOOLS,
  {
    ...fromRoute("listWebhookDeliveries"),
    name: "get_webhook_deliveries",
    title: "List webhook deliveries",
    description:
      "Shows why a webhook did or did not answer: deliveries, newest first, with each attempt's status and " +
      "response. Endpoints are made with POST /v1/webhook_endpoints.",
  },
  {
    ...fromRoute("replayEvent"),
    name: "replay_event",
    title: "Replay an event",
    description:
      "Delivers an event again, to one webhook endpoint or to all that take its type. Gives the new deliveries: " +
      "none if no endpoint takes it. A webhook's reply to an event goes out only once.",
  },
];
