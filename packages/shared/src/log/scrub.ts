import type { EventPayload } from "../contract/events.ts";

/**
 * An event's JSON without its person. It keeps a fixed list of fields, so that a field added later is erased unless
 * someone decides otherwise.
 */
export function scrubEvent(body: string): string {
  const event = JSON.parse(body) as EventPayload;
  const { data } = event;
  if ("contact" in data) {
    const { id, channel, livemode, created_at } = data.contact;
    data.contact = { id, channel, address: {}, livemode, created_at };
  } else if ("emoji" in data) {
    data.emoji = "";
  } else if ("message" in data) {
    const { id, conversation, direction, status, livemode, created_at, updated_at } = data.message;
    const content = { type: "text", text: "" } as const;
    data.message = { id, conversation, direction, status, content, livemode, created_at, updated_at, erased: true };
  }
  return JSON.stringify(event);
}
