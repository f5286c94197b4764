import type { EventType } from "../contract/events.ts";
import type { Id } from "../contract/ids.ts";
import { iso } from "../runtime/clock.ts";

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
}

/** The JSON of the copy that leaves now. An event is serialised once; each copy only adds to its end. */
export function outgoingJson(event: Pick<StoredEvent, "body" | "webhook_failed">, now: number): string {
  const status = event.webhook_failed ? ',"webhook_status":"failed"' : "";
  return `${event.body.slice(0, -2)},"delivered_at":"${iso(now)}"}${status}}`;
}
