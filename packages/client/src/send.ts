import type { ContentInput, SendMessageBody } from "./generated/types.ts";

/** A string, a content, or a whole send with `content` and its options. */
export type Sendable = ContentInput | SendMessageBody;

export function toSend<T extends { content?: unknown }>(what: ContentInput | T): T | { content: ContentInput } {
  const isContent = typeof what !== "object" || what === null || "type" in what;
  return isContent ? { content: what as ContentInput } : (what as T);
}
