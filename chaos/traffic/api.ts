import { createHash } from "node:crypto";
import type { LoggedEvent, ReportedTurn } from "../history.ts";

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

interface ApiTurn extends Pick<ReportedTurn, "id" | "status"> {
  messages: { text: string }[];
  created_at: string;
  expires_at: string;
}

/** The app's turns, or those with one status. */
export async function readTurns(access: Access, status?: string): Promise<ReportedTurn[]> {
  const turns: ApiTurn[] = [];
  for (let hasMore = true; hasMore; ) {
    const path = `/v1/turns?limit=100&after=${turns.at(-1)?.id ?? ""}${status ? `&status=${status}` : ""}`;
    const page = await call<{ data: ApiTurn[]; has_more: boolean }>(access, path);
    turns.push(...page.data);
    hasMore = page.has_more;
  }
  return turns.map(({ id, status, messages, created_at, expires_at }) => ({
    id,
    status,
    messages: messages.map(({ text }) => Number(text)),
    from: Date.parse(created_at),
    expiresAt: Date.parse(expires_at),
  }));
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
