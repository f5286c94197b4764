import * as v from "valibot";
import { type Answer, type Call, readCall, required } from "../call.ts";
import { badRequest, RelayError } from "../errors.ts";

const EVENTS = [
  "*",
  "new-message",
  "updated-message",
  "message-send-error",
  "typing-indicator",
  "chat-read-status-changed",
  "participant-added",
  "participant-removed",
  "participant-left",
  "group-name-change",
];

export const ping = (): Answer => ({ message: "Ping received!", data: "pong" });

export function serverInfo({ mac }: Call): Answer {
  const { macos, private_api, handle } = mac.line;
  const data = {
    os_version: `${macos}.0.0`,
    server_version: "1.9.9",
    private_api,
    helper_connected: mac.hasPrivateApi,
    detected_imessage: handle,
  };
  return { message: "Success", data };
}

export function listWebhooks({ mac }: Call): Answer {
  return { message: "Successfully fetched webhooks!", data: mac.webhooks.all() };
}

/** A known URL keeps the events that it had. */
export function addWebhook(call: Call): Answer {
  const { webhooks, world } = call.mac;
  const { url, events } = readCall({ url: required, events: v.array(v.string()) }, call);
  if (!url.startsWith("http")) throw badRequest("Webhook URL must include an HTTP scheme!");
  const unknown = events.find((event) => !EVENTS.includes(event));
  if (unknown !== undefined) throw badRequest(`Invalid webhook event: ${unknown}! Webhook must be one of: ${EVENTS}`);
  const id = (webhooks.all().at(-1)?.id ?? 0) + 1;
  const known = webhooks.all().find((each) => each.url === url);
  const data = known ?? webhooks.set(id, { id, url, events, created: new Date(world.now()).toISOString() });
  return { message: "Successfully created webhook!", data };
}

export function deleteWebhook({ mac, guid }: Call): Answer {
  if (!mac.webhooks.get(guid)) throw new RelayError(404, "Webhook does not exist!");
  mac.webhooks.delete(guid);
  return { message: "Successfully deleted webhook!" };
}
