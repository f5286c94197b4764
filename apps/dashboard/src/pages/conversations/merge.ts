import type { Message } from "@switchboard/shared/contract/resources";

// `failed` is below `sent`, because a send in doubt gives way to proof that it arrived.
const PROGRESS = { received: 0, queued: 0, failed: 1, sent: 2, delivered: 3, read: 4, unsent: 5 };

function isNewer(copy: Message, held: Message): boolean {
  if (copy.updated_at !== held.updated_at) return copy.updated_at > held.updated_at;
  return PROGRESS[copy.status] >= PROGRESS[held.status];
}

/** Oldest first. Pages, events and a send's answer race each other, so the latest copy of each message wins. */
export function mergeMessages(held: Message[], copies: Message[]): Message[] {
  const byId = new Map(held.map((message) => [message.id, message]));
  for (const copy of copies) {
    const known = byId.get(copy.id);
    if (!known || isNewer(copy, known)) byId.set(copy.id, copy);
  }
  return [...byId.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
}
