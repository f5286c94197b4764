import type { EventType } from "../contract/events.ts";
import type { Id } from "../contract/ids.ts";
import { iso } from "../runtime/clock.ts";
import { scrubEvent } from "./scrub.ts";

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
