import * as v from "valibot";
import { RequestError } from "../http/request-error.ts";
import { ownMessage, type PersonAction } from "../phones/action-route.ts";
import type { PhoneMessage } from "../phones/chat.ts";
import { actionFields } from "../script/action-fields.ts";
import { anyText, flag, messageId, onlyTrue, wholeNumber } from "../script/input.ts";
import { findButton } from "../world/chats.ts";
import type { Content } from "../world/model.ts";
import { PHONE, USER_ID, waIdOf } from "./addresses.ts";
import { readFormatting } from "./formatting.ts";
import type { Graph } from "./graph.ts";
import { inboundShape, unsupported } from "./inbound-shapes.ts";
import { type BusinessNumber, newMessageId } from "./model.ts";
import { notifyNumber, reportStatus } from "./notifications.ts";

export const personFields = {
  tap: actionFields.tap,
  unsupported: onlyTrue,
  new_user_id: v.optional(v.pipe(anyText, v.regex(USER_ID, "must be a user id like US.222"))),
  edit: v.optional(messageId),
  unsend: v.optional(messageId),
  form: v.optional(v.record(v.string(), v.unknown(), "must be an object")),
  call: onlyTrue,
  new_phone: v.optional(v.pipe(anyText, v.regex(PHONE, "must be a phone like +15555550100"))),
  product: v.optional(anyText),
  username: actionFields.username,
  hide_phone: flag,
  forwarded: flag,
  duplicate: flag,
  ago_seconds: v.optional(wholeNumber(0, 365 * 86_400)),
};

type Action = PersonAction<BusinessNumber, typeof personFields>;

export async function actAsPerson(graph: Graph, act: Action): Promise<object> {
  const { sender, chat, body } = act;
  switch (act.action) {
    case "read":
      return read(graph, act);
    case "tap":
      return tap(graph, act);
    case "new_user_id":
      return renewUserId(graph, act, body.new_user_id ?? "");
    case "unsupported":
      return write(graph, act, {}, unsupported(131051));
    case "edit":
      return edit(graph, act);
    case "unsend": {
      const { id, vendor_id } = ownMessage(act, "unsend");
      chat.update(id, { deleted: true });
      tell(graph, act, newMessageId(), { type: "revoke", revoke: { original_message_id: vendor_id } });
      return { unsent: id };
    }
    case "form": {
      const nfm_reply = {
        name: "flow",
        body: "Sent",
        response_json: JSON.stringify({ flow_token: "unused", ...body.form }),
      };
      const shape = { type: "interactive", interactive: { type: "nfm_reply", nfm_reply } };
      return write(graph, act, { text: "Response sent" }, shape);
    }
    case "call":
      return call(graph, act);
    case "reaction": {
      const target = act.target();
      const emoji = body.reaction || undefined;
      chat.react(target.id, "person", emoji);
      tell(graph, act, newMessageId(), { type: "reaction", reaction: { message_id: target.vendor_id, emoji } });
      return { message: target.id, reaction: body.reaction };
    }
    default: {
      const content = await act.content();
      return write(graph, act, content, await inboundShape(graph, sender, content));
    }
  }
}

function write(graph: Graph, act: Action, content: Content, shape: object): PhoneMessage {
  const { sender, chat, body } = act;
  const { text: raw } = content;
  const formatted = raw !== undefined && { raw, ...readFormatting(raw) };
  const added = chat.add({ ...content, ...formatted, from: "person", vendor_id: newMessageId() });
  const quoted = chat.message(content.reply_to);
  const quote = quoted && { from: quoted.from === "bot" ? sender.phone.slice(1) : undefined, id: quoted.vendor_id };
  const product = body.product && { referred_product: { catalog_id: "1", product_retailer_id: body.product } };
  const context = body.forwarded ? { forwarded: true } : product || quote;
  tell(graph, act, added.vendor_id, { context, ...shape });
  return body.ago_seconds ? chat.update(added.id, { date: added.date - body.ago_seconds }) : added;
}

/** Sends the webhook for anything that a person does, which also opens their window. */
function tell(graph: Graph, { sender, chat, body, action }: Action, id: string, shape: object): void {
  const atMs = graph.world.now() - (body.ago_seconds ?? 0) * 1000;
  const customers = graph.customers(sender);
  const known = customers.at(chat.address);
  const customer = customers.save({
    ...known,
    username: body.username ?? known.username,
    hidesPhone: body.hide_phone ?? known.hidesPhone,
    lastWroteMs: action === "new_user_id" ? known.lastWroteMs : Math.max(atMs, known.lastWroteMs ?? atMs),
  });
  graph.inbound(sender).set(id, { address: chat.address, upTo: chat.messages().at(-1)?.id ?? 0 });
  const contact = customers.contact(customer);
  const timestamp = String(Math.floor(atMs / 1000));
  const message = { from: contact.wa_id, from_user_id: contact.user_id, id, timestamp, ...shape };
  void notifyNumber(graph, sender, "messages", { contacts: [contact], messages: [message] }, body.duplicate);
}

async function edit(graph: Graph, act: Action): Promise<PhoneMessage> {
  const { id, vendor_id, file } = ownMessage(act, "edit");
  const text = (act.body.text ?? act.body.caption)?.trim();
  if (!text) throw new RequestError(400, '"edit" needs the new "text" or "caption".');
  const message = await inboundShape(graph, act.sender, { text, file });
  tell(graph, act, newMessageId(), { type: "edit", edit: { original_message_id: vendor_id, message } });
  return act.chat.update(id, { raw: text, ...readFormatting(text), editDate: graph.world.unixTime() });
}

function call(graph: Graph, { sender, chat }: Action) {
  const customers = graph.customers(sender);
  const contact = customers.contact(customers.save({ ...customers.at(chat.address), lastWroteMs: graph.world.now() }));
  const id = newMessageId().replace("wamid", "wacid");
  const about = { id, from: contact.wa_id, from_user_id: contact.user_id, to: sender.phone.slice(1) };
  const ringing = { event: "connect", direction: "USER_INITIATED", session: { sdp_type: "offer", sdp: "v=0" } };
  const calls = [{ ...about, timestamp: String(graph.world.unixTime()), ...ringing }];
  void notifyNumber(graph, sender, "calls", { contacts: [contact], calls });
  return { call: id };
}

function read(graph: Graph, { sender, chat }: Action) {
  for (const { vendor_id, status } of chat.messages()) {
    const accepted = graph.accepted(sender).get(vendor_id);
    if (accepted && status !== "read" && status !== "failed")
      void reportStatus(graph, sender, accepted, { status: "read" });
  }
  return { read: true };
}

/** A tap is a message of the person's that quotes the buttons. With `message`, data that matches no button goes through too. */
function tap(graph: Graph, act: Action): PhoneMessage {
  const { tap: wanted = "", message: id } = act.body;
  const buttonOf = (message: PhoneMessage) => findButton(message, wanted);
  const message = id === undefined ? act.chat.messages().findLast(buttonOf) : act.target();
  if (!message?.keyboard) throw new RequestError(400, "No message has a button with that label or data.");
  const { label, data, url } = buttonOf(message) ?? { label: wanted, data: wanted };
  const type = graph.accepted(act.sender).get(message.vendor_id)?.tapAs;
  if (url || !type) throw new RequestError(400, "That button opens a link, which the business is not told.");
  const shape =
    type === "button"
      ? { type, button: { payload: data, text: label } }
      : { type: "interactive", interactive: { type, [type]: { id: data, title: label } } };
  return write(graph, act, { text: label, reply_to: message.id }, shape);
}

/** The notice comes from the old id. With `new_phone`, the person goes on in the chat of that address. */
function renewUserId(graph: Graph, act: Action, current: string) {
  const customers = graph.customers(act.sender);
  const { user_id: previous, ...customer } = customers.at(act.chat.address);
  const { new_phone } = act.body;
  const wa_id = new_phone && waIdOf(new_phone);
  const names = { user_id: current, previous_user_id: previous, wa_id };
  const system = { type: "user_changed_user_id", body: "The user changed their number", ...names };
  tell(graph, act, newMessageId(), { type: "system", system });
  customers.save({ ...customer, address: new_phone ?? customer.address, user_id: current });
  return { user_id: current, previous };
}
