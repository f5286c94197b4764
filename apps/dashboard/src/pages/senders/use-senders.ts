import type { Sender } from "@switchboard/shared/contract/resources";
import type { Client, Page } from "../../lib/api.ts";
import { useApp } from "../../lib/context.ts";
import { useEvents, useQuery } from "../../lib/hooks.ts";

/** A `problem` comes and goes with no event, and so does any change to a sandbox sender. */
export const SENDER_REFRESH = { every: 10_000 };

/** Every page of a list of senders, which is short. */
export async function readSenders<T extends Sender>(client: Client, path: string): Promise<T[]> {
  const senders: T[] = [];
  for (;;) {
    const page = await client.get<Page<T>>(path, { limit: 100, after: senders.at(-1)?.id });
    senders.push(...page.data);
    if (!page.has_more) return senders;
  }
}

export function useSenders() {
  const { v1 } = useApp();
  const senders = useQuery(() => readSenders(v1, "/senders"), [], SENDER_REFRESH);
  useEvents((events) => events.some(({ type }) => type === "sender.status_changed") && senders.reload());
  return senders;
}
