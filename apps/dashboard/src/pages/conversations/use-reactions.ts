import type { Event } from "@switchboard/shared/contract/events";
import type { Page } from "../../lib/api.ts";
import { useApp } from "../../lib/context.ts";
import { useEvents, useQuery } from "../../lib/hooks.ts";

const TYPES = ["reaction.added", "reaction.removed"];

/** The contact's reactions by message id. They are events, and no part of a message. */
export function useReactions(conversation: string): Map<string, Set<string>> | undefined {
  const { v1 } = useApp();
  const query = useQuery(async () => {
    const reactions = new Map<string, Set<string>>();
    let page: Page<Event> | undefined;
    do {
      const after = page?.data.at(-1)?.id;
      page = await v1.get<Page<Event>>("/events", { conversation, type: TYPES, after, limit: 100 });
      for (const { type, data } of page.data) {
        if (!("emoji" in data)) continue;
        const emojis = reactions.get(data.message) ?? new Set();
        emojis[type === "reaction.added" ? "add" : "delete"](data.emoji);
        reactions.set(data.message, emojis);
      }
    } while (page.has_more);
    return reactions;
  }, [conversation]);
  useEvents((events) => {
    if (events.some((event) => event.conversation?.id === conversation && TYPES.includes(event.type)))
      void query.reload();
  });
  return query.data;
}
