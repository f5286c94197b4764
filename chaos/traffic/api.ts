import { createHash } from "node:crypto";
import type { LoggedEvent } from "../history.ts";

export interface Access {
  apis: string[];
  key: string;
}

export interface ApiEvent {
  id: string;
  type: string;
  created_at: string;
  conversation?: { id: string };
  data: {
    message?: {
      id: string;
      created_at: string;
      content: { text: string };
      error?: { type: string; channel_code?: string };
    };
  };
}

/** A POST, or without a body a GET, for when no fault is on. */
export async function call<T>({ apis, key }: Access, path: string, body?: object): Promise<T> {
  const response = await fetch(apis[0] + path, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${key}` },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(20_000),
  });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return (await response.json()) as T;
}

/** Adds to `log` the events that follow its last. */
export async function readLog(access: Access, log: LoggedEvent[]): Promise<void> {
  for (let hasMore = true; hasMore; ) {
    const path = `/v1/events?limit=100&after=${log.at(-1)?.id ?? ""}`;
    const page = await call<{ data: ApiEvent[]; has_more: boolean }>(access, path);
    log.push(...page.data.map(toLoggedEvent));
    hasMore = page.has_more;
  }
}

export function toLoggedEvent(event: ApiEvent): LoggedEvent {
  const { message } = event.data;
  return {
    id: event.id,
    type: event.type,
    at: Date.parse(event.created_at),
    conversation: event.conversation?.id,
    message: message && {
      id: message.id,
      text: message.content.text,
      createdAt: Date.parse(message.created_at),
      error: message.error?.channel_code ?? message.error?.type,
    },
    digest: createHash("sha1")
      .update(JSON.stringify({ ...event, timing: undefined }))
      .digest("base64"),
  };
}
