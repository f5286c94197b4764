import type { Sender } from "@switchboard/shared/contract/resources";
import type { Client, Page } from "../../lib/api.ts";
import { useApp } from "../../lib/context.ts";
import { useEvents, useQuery } from "../../lib/hooks.ts";

/** A `problem` comes and goes with no event, and so does any change to a sandbox sender. */
export const SENDER_REFRESH = { every: 10_000 };

/** Every page of a list of senders, which is short. */
async function readSenders(client: Client): Promise<Sender[]> {
  const senders: Sender[] = [];
  for (;;) {
    const page = await client.get<Page<Sender>>("/senders", { limit: 100, after: senders.at(-1)?.id });
    senders.push(...page.data);
    if (!page.has_more) return senders;
  }
}

export function useSenders() {
  const { v1 } = useApp();
  const senders = useQuery(() => readSenders(v1), [], SENDER_REFRESH);
  useEvents((events) => events.some(({ type }) => type === "sender.status_changed") && senders.reload());
  return senders;
}
