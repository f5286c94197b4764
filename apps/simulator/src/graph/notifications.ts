import { findByVendorId } from "../phones/chat.ts";
import { webhookError } from "./errors.ts";
import type { Graph } from "./graph.ts";
import type { Accepted, BusinessNumber, Status } from "./model.ts";
import { metaJson } from "./webhook-wire.ts";

const PROGRESS = ["sent", "failed", "delivered", "read"];

function notify(graph: Graph, number: BusinessNumber, entry: object, twice = false) {
  const json = metaJson({ object: "whatsapp_business_account", entry: [{ id: number.business_account_id, ...entry }] });
  const answer = graph.webhooks.send(number, Buffer.from(json));
  return twice || number.duplicates ? graph.webhooks.send(number, Buffer.from(json)) : answer;
}

/** A change that names the number. */
export function notifyNumber(graph: Graph, number: BusinessNumber, field: string, change: object, twice = false) {
  const metadata = { display_phone_number: number.phone.slice(1), phone_number_id: number.id };
  const value = { messaging_product: "whatsapp", metadata, ...change };
  return notify(graph, number, { changes: [{ value, field }] }, twice);
}

/** A change that names only the business account, told once to each app that has a number in it. */
export async function notifyAccount(graph: Graph, number: BusinessNumber, field: string, value: object) {
  const siblings = graph.numbersOf(number.business_account_id);
  const byApp = new Map([...siblings, number].map((each) => [each.app_secret, each]));
  const entry = { time: graph.world.unixTime(), changes: [{ value, field }] };
  await Promise.all([...byApp.values()].map((each) => notify(graph, each, entry)));
}

export interface Report {
  status: Status;
  code?: number;
  /** Leaves out the profile and the user id. */
  anonymous?: boolean;
}

/** Tells the business a status, and moves the message on the phone forward to it. */
export function reportStatus(graph: Graph, number: BusinessNumber, accepted: Accepted, report: Report) {
  const { status, code = 131026, anonymous } = report;
  const found = findByVendorId(graph.world, number.id, accepted.id);
  const shown = status === "played" ? "read" : status;
  if (found && PROGRESS.indexOf(shown) > PROGRESS.indexOf(found.message.status ?? "sent")) {
    found.chat.update(found.message.id, { status: shown });
  }
  const customers = graph.customers(number);
  const customer = customers.at(accepted.address);
  // The business knows the phone if that is what it sent to.
  const contact = customers.contact(accepted.byUserId ? customer : { ...customer, hidesPhone: false });
  const isFailed = status === "failed";
  const update = {
    id: accepted.id,
    status,
    timestamp: String(graph.world.unixTime()),
    recipient_id: contact.wa_id,
    recipient_user_id: anonymous || (isFailed && !accepted.byUserId) ? undefined : contact.user_id,
    biz_opaque_callback_data: accepted.callbackData,
    errors: isFailed ? [webhookError(code)] : undefined,
  };
  const contacts = isFailed || anonymous ? undefined : [contact];
  return notifyNumber(graph, number, "messages", { contacts, statuses: [update] });
}
