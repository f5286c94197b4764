import { createHmac, randomUUID } from "node:crypto";
import { expect } from "vitest";

export const WHATSAPP_ON = { env: { WHATSAPP_ENABLED: "true" } };

export const eventually = (read) => expect.poll(read, { timeout: 10_000, interval: 25 });
export const hoursAgo = (hours) => String(Math.floor(Date.now() / 1000 - hours * 3600));

/** Meta's envelope around one change for a number. */
export function delivery(number, value, field = "messages") {
  const metadata = field === "messages" ? { phone_number_id: number.phone_number_id } : undefined;
  const changes = [{ field, value: { metadata, ...value } }];
  return { object: "whatsapp_business_account", entry: [{ id: number.business_account_id, changes }] };
}

export function written(body, more = {}) {
  const id = `wamid.${randomUUID()}`;
  return { id, from: "15555550100", timestamp: hoursAgo(0), type: "text", text: { body }, ...more };
}

/** Calls a sender's address as Meta would, and gives the status. */
export async function push({ sender, number }, payload, secret = number.app_secret) {
  const body = typeof payload === "string" ? payload : JSON.stringify(payload);
  const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  const headers = { "content-type": "application/json", "x-hub-signature-256": signature };
  return (await fetch(sender.webhook.url, { method: "POST", headers, body })).status;
}

export const pushMessages = (live, ...messages) => push(live, delivery(live.number, { messages }));

/** Waits until everything pushed so far has been read, by way of a message from someone else. */
export async function settle(live) {
  const text = randomUUID();
  await pushMessages(live, written(text, { from: "15555550999" }));
  await heard(live.app, text);
}

export const heard = (app, text) => app.nextEvent("message.received", ({ data }) => data.message.content.text === text);

export async function heardTexts(app) {
  return (await app.events("type=message.received")).map(({ data }) => data.message.content.text);
}

/** The bodies of what the Graph API was asked to send. */
export async function sends(cluster, number) {
  const { data } = await cluster.simulate("GET", `/numbers/${number.id}/calls`);
  return data.filter(({ method }) => method === "messages").map(({ body }) => body);
}

export const connect = (app, { phone_number_id, business_account_id, access_token, app_secret }) =>
  app.post("/v1/senders", { channel: "whatsapp", phone_number_id, business_account_id, access_token, app_secret });
