import { getConversation } from "@switchboard/core/conversations/conversations";
import { findMessage, readMessagePage, setMessageMetadata, toMessage } from "@switchboard/core/messages/messages";
import { findMessages } from "@switchboard/core/messages/search";
import { mapPage } from "@switchboard/core/paging/pages";
import { errors } from "@switchboard/shared/contract/errors";
import { type Id, idSchema } from "@switchboard/shared/contract/ids";
import { Message } from "@switchboard/shared/contract/resources";
import { Metadata, Send, sendFields, startFields } from "@switchboard/shared/contract/send";
import { fields, filledText } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import { SENDING } from "../auth/needs.ts";
import { readOrWait, waitField } from "../events/wait.ts";
import { pageFields, pageOf } from "../http/paging.ts";
import { route } from "../http/route.ts";
import { notePoll } from "../trace/polls.ts";
import { submitSend } from "./submit.ts";

const sendMessage = route({
  route: "POST /v1/conversations/{id}/messages",
  name: "sendMessage",
  ...SENDING,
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
  needs: ["read", "inbox"],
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
  ...SENDING,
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
  needs: ["read", "inbox"],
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

const searchMessages = route({
  route: "GET /v1/messages",
  name: "listScheduledMessages",
  needs: ["read", "inbox"],
  summary: "Messages by their words, their person or their schedule, newest first. Give at least one filter",
  query: v.object({
    q: v.optional(filledText(200)),
    contact: v.optional(idSchema("ct")),
    external_id: v.optional(filledText(255)),
    conversation: v.optional(idSchema("conv")),
    scheduled: v.optional(v.literal("true", "must be true, or left out")),
    ...pageFields,
  }),
  answer: pageOf(Message),
  async handle(call) {
    const { runtime, caller, query } = call;
    if (!query.q && !query.contact && !query.external_id && !query.conversation && !query.scheduled) {
      throw errors.invalid("scheduled", "or one of `q`, `contact`, `external_id` and `conversation` is required");
    }
    const conversation = query.conversation && (await getConversation(runtime.sql, caller.scope, query.conversation));
    return mapPage(
      await findMessages(runtime, caller.scope, { ...query, conversation: conversation?.id }, call),
      toMessage,
    );
  },
});

const updateMetadata = route({
  route: "PATCH /v1/messages/{id}/metadata",
  name: "updateMessageMetadata",
  needs: ["send"],
  summary: "Replace a message's metadata. The person sees no change",
  body: fields({ metadata: Metadata }),
  answer: Message,
  async handle({ runtime: { sql }, caller, id, body }) {
    const message = await findMessage(sql, caller.scope, id);
    if (!message) throw errors.notFound("message");
    await setMessageMetadata(sql, message.id, body.metadata);
    return toMessage({ ...message, ...body });
  },
});

export const messageRoutes = [updateMetadata, searchMessages, sendMessage, startConversation, listMessages, getMessage];
