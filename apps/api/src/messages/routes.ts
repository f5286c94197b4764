import { getConversation } from "@switchboard/core/conversations/conversations";
import { findMessage, readMessagePage, readScheduledPage, toMessage } from "@switchboard/core/messages/messages";
import { mapPage } from "@switchboard/core/paging/pages";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, idSchema } from "@switchboard/shared/contract/ids";
import { Message } from "@switchboard/shared/contract/resources";
import { Send, sendFields, startFields } from "@switchboard/shared/contract/send";
import { fields } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import { readOrWait, waitField } from "../events/wait.ts";
import { pageFields, pageOf } from "../http/paging.ts";
import { route } from "../http/route.ts";
import { notePoll } from "../trace/polls.ts";
import { submitSend } from "./submit.ts";

const sendMessage = route({
  route: "POST /v1/conversations/{id}/messages",
  name: "sendMessage",
  summary: "Send into a conversation",
  body: Send,
  status: 202,
  throughGate: true,
  answer: Message,
  handle: (call) => submitSend(call, { conversation: call.id as Id<"conv"> }, call.body),
});

const getMessage = route({
  route: "GET /v1/messages/{id}",
  name: "getMessage",
  summary: "A message with its current status",
  answer: Message,
  async handle({ runtime, caller, id }) {
    const message = await findMessage(runtime.sql, caller.scope, id);
    if (!message) throw errors.notFound("message");
    return toMessage(message);
  },
});

const startConversation = route({
  route: "POST /v1/messages",
  name: "startConversation",
  summary: "Send to a person by way of a sender. Unless they have written there, this spends new-contact budget",
  body: fields({ ...startFields, ...sendFields }),
  status: 202,
  throughGate: true,
  answer: Message,
  handle(call) {
    const { sender, to, ...send } = call.body;
    return submitSend(call, { sender, ...to }, send);
  },
});

const listMessages = route({
  route: "GET /v1/conversations/{id}/messages",
  name: "listMessages",
  summary: "A conversation's history, newest first",
  query: v.object({ ...pageFields, ...waitField }),
  answer: pageOf(Message),
  async handle(call) {
    const { sql } = call.runtime;
    const { scope } = call.caller;
    const conversation = await getConversation(sql, scope, call.id);
    const { id } = conversation;
    if (call.query.wait) notePoll(call, id);
    const read = () => readMessagePage(sql, conversation, call.query, call);
    return mapPage(await readOrWait(call, read, (event) => event.conversation_id === id), toMessage);
  },
});

const listScheduledMessages = route({
  route: "GET /v1/messages",
  name: "listScheduledMessages",
  summary: "The messages that wait for their `send_at`, the last one scheduled first",
  query: v.object({
    scheduled: v.literal("true", "must be true: a conversation's history is at GET /v1/conversations/{id}/messages"),
    conversation: v.optional(idSchema("conv")),
    ...pageFields,
  }),
  answer: pageOf(Message),
  async handle(call) {
    const { runtime, caller, query } = call;
    const { sql } = runtime;
    const conversation = query.conversation && (await getConversation(sql, caller.scope, query.conversation));
    return mapPage(
      await readScheduledPage(sql, caller.scope, { ...query, conversation: conversation?.id }, call),
      toMessage,
    );
  },
});

export const messageRoutes = [listScheduledMessages, sendMessage, startConversation, listMessages, getMessage];
