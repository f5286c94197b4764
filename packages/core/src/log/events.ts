import type { Event, EventType } from "@switchboard/shared/contract/events";
import type { Id } from "@switchboard/shared/contract/ids";
import { iso } from "@switchboard/shared/runtime/clock";

/** A place in a log. The empty log's is `{seq: 0, id: ""}`. */
export interface Position {
  seq: number;
  id: string;
}

export interface StoredEvent extends Position {
  id: Id<"evt">;
  type: EventType;
  conversation_id: Id<"conv"> | null;
  /** The event's JSON, which ends with its `timing` object. */
  body: string;
  webhook_failed?: boolean;
  /** Its person is erased, and `body` may not have been scrubbed yet. */
  erased?: boolean | null;
}

/** The JSON of the copy that leaves now. An event is serialised once; each copy only adds to its end. */
export function outgoingJson(event: Pick<StoredEvent, "body" | "webhook_failed" | "erased">, now: number): string {
  const status = event.webhook_failed ? ',"webhook_status":"failed"' : "";
  const body = event.erased ? scrubEvent(event.body) : event.body;
  return `${body.slice(0, -2)},"delivered_at":"${iso(now)}"}${status}}`;
}

/**
 * An event's JSON without its person. It keeps a fixed list of fields, so that a field added later is erased unless
 * someone decides otherwise.
 */
export function scrubEvent(body: string): string {
  const event = JSON.parse(body) as Event;
  const { data } = event;
  delete event.conversation?.title;
  if ("contact" in data) {
    const { id, channel, livemode, created_at } = data.contact;
    data.contact = { id, channel, address: {}, livemode, created_at };
  } else if ("emoji" in data) {
    data.emoji = "";
    delete data.from;
  } else if ("message" in data) {
    const { id, conversation, direction, status, livemode, created_at, updated_at } = data.message;
    const content = { type: "text", text: "" } as const;
    data.message = { id, conversation, direction, status, content, livemode, created_at, updated_at, erased: true };
  }
  return JSON.stringify(event);
}
