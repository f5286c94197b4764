import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { Message } from "@switchboard/shared/contract/resources";
import { Send } from "@switchboard/shared/contract/send";
import { findMessage, toMessage } from "@switchboard/shared/store/messages";
import { route } from "../http/route.ts";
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

export const messageRoutes = [sendMessage, getMessage];
