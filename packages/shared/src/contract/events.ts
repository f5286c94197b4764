import * as v from "valibot";
import { idSchema } from "./ids.ts";
import { ChannelName, Contact, Control, ConversationKind, Message, Sender, Timestamp } from "./resources.ts";
import { Template } from "./templates.ts";

const OfMessage = v.strictObject({ message: Message });
const OfReaction = v.strictObject({ message: idSchema("msg"), emoji: v.string(), from: v.optional(idSchema("ct")) });
const Nothing = v.strictObject({});

const EVENT_DATA = {
  "message.received": v.strictObject({
    message: Message,
    burst: v.optional(v.array(Message)),
    turn: v.optional(idSchema("turn")),
  }),
  "message.sent": OfMessage,
  "message.delivered": OfMessage,
  "message.read": OfMessage,
  "message.failed": OfMessage,
  "reaction.added": OfReaction,
  "reaction.removed": OfReaction,
  "typing.started": Nothing,
  "typing.stopped": Nothing,
  "conversation.started": v.strictObject({ contact: Contact, via: v.picklist(["message", "join", "invite"]) }),
  "conversation.window_closing": Nothing,
  "sender.status_changed": v.strictObject({
    sender: Sender,
    previous_status: Sender.entries.status,
    reason: v.string(),
  }),
  "template.status_changed": v.strictObject({ template: Template }),
};

export type EventType = keyof typeof EVENT_DATA;
export const EVENT_TYPES = Object.keys(EVENT_DATA) as EventType[];
export const EventType = v.picklist(EVENT_TYPES);

/** An event's type with the data that belongs to it. */
export type EventPayload = { [T in EventType]: { type: T; data: v.InferOutput<(typeof EVENT_DATA)[T]> } }[EventType];

const EventConversation = v.strictObject({
  id: idSchema("conv"),
  channel: ChannelName,
  sender: idSchema("snd"),
  contact: idSchema("ct"),
  /** These two are absent only from what an earlier version logged. */
  control: v.optional(Control),
  kind: v.optional(ConversationKind),
  title: v.optional(v.string()),
  parent: v.optional(idSchema("conv")),
  window_open_until: v.optional(Timestamp),
});
export type EventConversation = v.InferOutput<typeof EventConversation>;

const OUTSIDE_CONVERSATIONS: EventType[] = ["sender.status_changed", "template.status_changed"];

export const Event = v.variant(
  "type",
  EVENT_TYPES.map((type) =>
    v.strictObject({
      id: idSchema("evt"),
      type: v.literal(type),
      created_at: Timestamp,
      app: idSchema("app"),
      livemode: v.boolean(),
      conversation: OUTSIDE_CONVERSATIONS.includes(type) ? v.optional(EventConversation) : EventConversation,
      data: EVENT_DATA[type],
      timing: v.strictObject({ received_at: Timestamp, stored_at: Timestamp, delivered_at: Timestamp }),
      webhook_status: v.optional(v.literal("failed")),
    }),
  ),
);
export type Event = Omit<v.InferOutput<typeof Event>, "type" | "data"> & EventPayload;
