import type { EventType } from "@switchboard/shared/contract/events";
import type { Tone } from "../ui/states.tsx";

export const EVENT_TONES: Record<EventType, Tone> = {
  "message.received": "info",
  "message.sent": "success",
  "message.delivered": "success",
  "message.read": "success",
  "message.failed": "danger",
  "reaction.added": "neutral",
  "reaction.removed": "neutral",
  "typing.started": "neutral",
  "typing.stopped": "neutral",
  "conversation.started": "info",
  "conversation.window_closing": "warning",
  "sender.status_changed": "warning",
  "template.status_changed": "neutral",
};

export const EVENT_TYPES = Object.keys(EVENT_TONES) as EventType[];
