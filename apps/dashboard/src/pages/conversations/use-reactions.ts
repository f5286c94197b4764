import type { Event } from "@switchboard/shared/contract/events";
import { useApp } from "../../lib/context.ts";
import { useAll } from "../../lib/queries.ts";

const TYPES = ["reaction.added", "reaction.removed"];

/** The contact's reactions by message id. They are events, and no part of a message. */
export function useReactions(conversation: string): Map<string, Set<string>> {
  const events = useAll<Event>(useApp().v1.url("/events", { conversation, type: TYPES, limit: 100 }));
  const reactions = new Map<string, Set<string>>();
  for (const { type, data } of events.data ?? []) {
    if (!("emoji" in data)) continue;
    const emojis = reactions.get(data.message) ?? new Set();
    emojis[type === "reaction.added" ? "add" : "delete"](data.emoji);
    reactions.set(data.message, emojis);
  }
  return reactions;
}
