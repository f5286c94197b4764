import { findByVendorId, PhoneChat } from "../phones/chat.ts";
import { PHONE, USER_ID, usualPhone, waIdOf } from "./addresses.ts";
import { GraphError, parseParams } from "./errors.ts";
import { readFormatting } from "./formatting.ts";
import type { Graph } from "./graph.ts";
import { type BusinessNumber, type Customer, DAY_MS, newMessageId, type Shown } from "./model.ts";
import { type Report, reportStatus } from "./notifications.ts";
import { contentOf } from "./send-content.ts";
import { readSchema, type Send, sendSchema } from "./send-schema.ts";

const TYPING_MS = 25_000;
const EMOJI = /\p{Extended_Pictographic}|\p{Regional_Indicator}|\u20e3/u;
const graphemes = new Intl.Segmenter();

const isOneEmoji = (text: string) => EMOJI.test(text) && [...graphemes.segment(text)].length === 1;

/** Whom a send names, if anyone. */
export function addressee(
  graph: Graph,
  number: BusinessNumber,
  { to, recipient }: { to?: unknown; recipient?: unknown },
) {
  const customers = graph.customers(number);
  if (typeof to !== "string") {
    return typeof recipient === "string" && USER_ID.test(recipient) ? customers.withUserId(recipient) : undefined;
  }
  const typed = usualPhone(to);
  // Without its plus, a short number is taken to be in the business's country.
  const phone = !to.includes("+") && typed.length <= 11 ? `+1${typed.slice(1)}` : typed;
  return PHONE.test(phone) ? customers.at(phone) : undefined;
}

export async function sendMessage(graph: Graph, number: BusinessNumber, params: unknown) {
  const send = parseParams(sendSchema, params);
  const input = send.to ?? send.recipient;
  if (input === undefined) throw new GraphError(100, "The parameter to is required.");
  if (number.ban_state === "DISABLE") throw new GraphError(131031, "The business account is disabled.");
  const { failsWith, ...shown } = await contentOf(graph, number, send);
  const id = newMessageId();
  const answer = (contact: object) => ({
    messaging_product: "whatsapp",
    contacts: [{ input, ...contact }],
    messages: [{ id, message_status: send.type === "template" ? "accepted" : undefined }],
  });
  const byUserId = send.to === undefined;
  // A user id in `to` is taken for a phone that nobody has, and no status follows.
  if (!byUserId && USER_ID.test(input)) return answer({ wa_id: input.replace(/\D/g, "") });
  const customer = addressee(graph, number, send);
  if (!customer) throw new GraphError(131009, byUserId ? "recipient is not a user id." : "to is not a phone number.");
  if (number.rate_limits) graph.rateLimits.admit(number.id, customer.address);

  const { address } = graph.customers(number).save(customer);
  const callbackData = send.biz_opaque_callback_data;
  const accepted = graph.accepted(number).set(id, { id, address, byUserId, callbackData, tapAs: shown.tapAs });
  const code = failsWith ?? obstacle(graph, customer, send) ?? show(graph, number, address, id, send, shown);
  if (number.auto_statuses) {
    const statuses = send.type === "reaction" ? (["sent"] as const) : number.status_order;
    const reports: Report[] = code ? [{ status: "failed", code }] : statuses.map((status) => ({ status }));
    const reported = Promise.all(reports.map((report) => reportStatus(graph, number, accepted, report)));
    if (number.early_statuses) await reported;
  }
  return answer(byUserId ? { user_id: input } : { wa_id: waIdOf(address) });
}

function obstacle(graph: Graph, { user_id, lastWroteMs = -Infinity }: Customer, send: Send): number | undefined {
  if (send.to === undefined && send.recipient !== user_id) return 131026;
  return send.type !== "template" && graph.world.now() - lastWroteMs >= DAY_MS ? 131047 : undefined;
}

/** Puts the send on the phone, or gives the code with which it fails. */
function show(graph: Graph, number: BusinessNumber, address: string, id: string, send: Send, shown: Shown) {
  const chat = new PhoneChat(graph.world, number.id, address);
  const inChat = (vendorId = "") => {
    const found = findByVendorId(graph.world, number.id, vendorId);
    return found?.chat.address === address ? found.message : undefined;
  };
  if (send.type === "reaction") {
    const { message_id, emoji } = send.reaction;
    const target = inChat(message_id);
    if (!target || graph.world.now() - target.date * 1000 > 30 * DAY_MS) return 131009;
    if (emoji !== "" && !isOneEmoji(emoji)) return 131009;
    chat.react(target.id, "bot", emoji || undefined);
    return undefined;
  }
  const { raw, file, buttons } = shown;
  chat.add({
    from: "bot",
    vendor_id: id,
    status: "sent",
    ...(raw !== undefined && { raw, ...readFormatting(raw) }),
    file,
    keyboard: buttons?.map((button) => [button]),
    // A quote of an unknown message is dropped, and the message still goes.
    reply_to: inChat(send.context?.message_id)?.id,
  });
  return undefined;
}

/** Marks a person's message and their earlier ones as read, and may show typing. */
export function markRead(graph: Graph, number: BusinessNumber, params: unknown) {
  const { message_id, typing_indicator } = parseParams(readSchema, params);
  const place = graph.inbound(number).get(message_id);
  if (!place) throw new GraphError(100, "message_id is not the id of a message that this number received.");
  const chat = new PhoneChat(graph.world, number.id, place.address);
  for (const { id, from, status } of chat.messages()) {
    if (from === "person" && id <= place.upTo && status !== "read") chat.update(id, { status: "read" });
  }
  if (typing_indicator) chat.showTyping(TYPING_MS);
  return { success: true };
}
