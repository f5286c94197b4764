import type { Channel, ChannelFailure, Listening, Poll, Received } from "@switchboard/channels/channel";

/** A stored webhook wakes the feed, so this only bounds its rest. */
const WEBHOOK_REST_MS = 30_000;

export interface OpenSource {
  /** Waits for the next updates. Call it only once the last are committed. */
  next(poll: Poll): Promise<Received | ChannelFailure>;
  close(): Promise<unknown>;
}

/** Gives a poll, a webhook and a socket one shape for the feed. */
export function openSource(
  source: Channel["source"],
  credentials: string,
  signal: AbortSignal,
  knownChats: Listening["knownChats"],
): OpenSource {
  let socket: AsyncGenerator<Received | ChannelFailure, void> | undefined;

  async function close() {
    const open = socket;
    socket = undefined;
    return open?.return();
  }

  async function next(poll: Poll): Promise<Received | ChannelFailure> {
    const { cursor, pushed, now } = poll;
    if (source.kind === "poll") return source.poll(credentials, poll, signal);
    if (source.kind === "webhook") {
      // A cursor that moves with each batch is what makes its commit safe to repeat.
      const counted = pushed.length > 0 ? String(Number(cursor) + 1) : cursor;
      return { kind: "received", ...source.read(credentials, pushed, now), cursor: counted, restMs: WEBHOOK_REST_MS };
    }
    socket ??= source.listen(credentials, { cursor, knownChats }, signal);
    const { value } = await socket.next();
    if (value?.kind !== "received") await close();
    return value ?? { kind: "unavailable", reason: "The connection closed" };
  }

  return { next, close };
}
