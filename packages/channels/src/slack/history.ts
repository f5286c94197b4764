import { pause } from "@switchboard/shared/util/async";
import { listOf } from "../untrusted.ts";
import { timeOf, toTs } from "./ids.ts";
import type { Call, SlackFailure } from "./web-api.ts";

/** A message as events and history give it. */
export interface SlackMessage {
  subtype?: string;
  channel?: string;
  user?: string;
  bot_id?: string;
  username?: string;
  text?: string;
  ts?: string;
  thread_ts?: string;
  parent_user_id?: string;
  latest_reply?: string;
  edited?: { ts?: string };
  files?: SlackFile[];
  attachments?: { fallback?: string; is_share?: boolean }[];
  reactions?: { name: string; users?: string[] }[];
  metadata?: { event_payload?: { id?: string } };
}

export interface SlackFile {
  id?: string;
  name?: string;
  mimetype?: string;
  size?: number;
  subtype?: string;
  duration_ms?: number;
  is_external?: boolean;
  url_private?: string;
}

/** Follows the pages of a list. Past the first, it waits out a rate limit rather than begin again. */
export async function readPages<T>(
  call: Call,
  method: string,
  fields: object,
  list: string,
  signal?: AbortSignal,
  isEnough?: (page: T[]) => boolean,
): Promise<T[] | SlackFailure> {
  const items: T[] = [];
  for (let cursor: string | undefined; ; ) {
    const page = await call<Record<string, T[]>>(method, { limit: 200, ...fields, cursor });
    if (page.kind === "limited" && cursor && signal) {
      await pause(page.waitMs, signal);
      continue;
    }
    if (page.kind !== "ok") return page;
    const given = listOf(page.result[list]).filter(Boolean);
    items.push(...given);
    cursor = page.result.response_metadata?.next_cursor;
    if (!cursor || isEnough?.(given)) return items;
  }
}

/**
 * A channel's or a thread's messages after `since`, oldest first. A channel's come with the rest of their last page, whose
 * `latest_reply` shows the older threads that have news.
 */
export async function readHistory(
  call: Call,
  channel: string,
  thread: string | undefined,
  since: number,
  signal?: AbortSignal,
) {
  const fields = { channel, include_all_metadata: true };
  const found = await (thread
    ? readPages<SlackMessage>(
        call,
        "conversations.replies",
        { ...fields, ts: thread, oldest: toTs(since) },
        "messages",
        signal,
      )
    : readPages<SlackMessage>(call, "conversations.history", fields, "messages", signal, (page) =>
        page.some(({ ts }) => timeOf(ts) <= since),
      ));
  return Array.isArray(found) ? found.sort((a, b) => ((a.ts ?? "") < (b.ts ?? "") ? -1 : 1)) : found;
}
