import type { Change, Gesture } from "@switchboard/core/commands/command";
import { findMessage } from "@switchboard/core/messages/messages";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { Author, DeliveredAs, Message } from "@switchboard/shared/contract/resources";
import { EditOrMove } from "@switchboard/shared/contract/send";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { fields, maybe } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import { demand, SENDING } from "../auth/needs.ts";
import { type Call, route } from "../http/route.ts";

const Gestured = v.strictObject({ delivered_as: v.optional(DeliveredAs) });

async function change(
  { runtime, gate, caller, requestId, id }: Call,
  what: Pick<Change, "edit" | "moveTo"> = {},
): Promise<Message> {
  // A message is changed by whoever may write as its author. Staff may also take the agent's back.
  const message = await findMessage(runtime.sql, caller.scope, id);
  if (message) demand(caller, message.author === "human" ? ["staff"] : what.edit ? ["send"] : ["send", "inbox"]);
  const answer = await gate.ask({ scope: caller.scope, requestId, message: id as Id<"msg">, ...what });
  if (answer?.refusal) throw new ServiceError(answer.refusal);
  if (!answer?.messages[0]) throw errors.changeOpen();
  return answer.messages[0];
}

async function gesture(call: Call, gesture: Gesture["gesture"], author?: Author) {
  const { gate, caller, requestId, id, idempotency, commit } = call;
  const answer = await gate.ask({
    scope: caller.scope,
    requestId,
    to: { conversation: id as Id<"conv"> },
    gesture,
    author,
  });
  if (!answer) throw errors.unavailable();
  if (answer.refusal) throw new ServiceError(answer.refusal);
  const result = { delivered_as: answer.deliveredAs };
  return idempotency ? commit(async () => result) : result;
}

const editMessage = route({
  route: "PATCH /v1/messages/{id}",
  name: "editMessage",
  needs: ["send", "staff"],
  summary: "Change the text, buttons or caption of a message, or move a scheduled one. Answers once it is applied",
  body: EditOrMove,
  answer: Message,
  handle(call) {
    const { body } = call;
    return change(
      call,
      body.content ? { edit: { content: body.content, fallback: body.fallback } } : { moveTo: body.send_at },
    );
  },
});

const unsendMessage = route({
  route: "DELETE /v1/messages/{id}",
  name: "unsendMessage",
  needs: ["send", "staff"],
  summary: "Take a message back, with all its parts. One that is still queued or scheduled never leaves",
  answer: Message,
  handle: (call) => change(call),
});

const showTyping = route({
  route: "POST /v1/conversations/{id}/typing",
  name: "showTyping",
  ...SENDING,
  summary: "Show that the agent is typing, until its next send and for 60 seconds at most",
  body: fields({ state: maybe(v.picklist(["on", "off"])), author: maybe(Author) }),
  answer: Gestured,
  handle: (call) => gesture(call, call.body.state === "off" ? "typing_off" : "typing_on", call.body.author),
});

const markRead = route({
  route: "POST /v1/conversations/{id}/read",
  name: "markRead",
  needs: ["send", "inbox"],
  summary: "Mark the contact's messages read. `delivered_as` says so where the channel has no such mark",
  body: fields({}),
  answer: Gestured,
  handle: (call) => gesture(call, "read"),
});

export const actionRoutes = [editMessage, unsendMessage, showTyping, markRead];
