import { MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import { pause } from "@switchboard/shared/util/async";
import type { ChannelFailure, Received } from "../channel.ts";
import { Backlog } from "./backlog.ts";
import { advance, type Cursor, isBelowFloor, readCursor, type Seen } from "./cursor.ts";
import { BudgetSpent, type Happening, Inbox, Trouble } from "./inbox.ts";

// Reads a vendor that pushes events over a socket and keeps history. After a gap, each chat is read from history before
// anything newer of it. A chat that has live news goes first, so that nobody waits for the others' history.

const BATCH = 100;
/** How long after history has given a message it may still come live. Slack's last retry is after five minutes. */
const LATE_MS = 10 * MINUTE;

/** One open socket. Its calls throw `Trouble`. */
interface Connection {
  /** What was written in a chat after `since`, oldest first. It adds to the backlog any threads that it finds. */
  missed(chat: string, since: number): Promise<Happening[]>;
  /** Whether more chats may yet be added to the backlog. */
  isListing?(): boolean;
  /** Whether the vendor has yet to replay what was missed, so that the time of an event says nothing of the cursor. */
  isReplaying?(): boolean;
  /** Whether another socket may be getting a share of the events just now. */
  isShared?(): boolean;
}

export interface Opening {
  cursor: Cursor;
  inbox: Inbox;
  backlog: Backlog;
  /** Takes a step that must be undone if the opening fails, or once the connection ends. */
  onClose(step: () => Promise<unknown>): void;
}

export async function* listen(
  open: (opening: Opening) => Promise<Connection>,
  stored: string | null,
  signal: AbortSignal,
): AsyncGenerator<Received | ChannelFailure, void> {
  let cursor = readCursor(stored);
  const fromHistory = new Set<string | undefined>();
  let lastReadAt = 0;
  const [inbox, backlog] = [new Inbox(), new Backlog()];
  const closing = [async () => signal.removeEventListener("abort", stop)] as (() => Promise<unknown>)[];
  const stop = () => inbox.end({ kind: "unavailable", reason: "The poller is stopping" });
  signal.addEventListener("abort", stop);

  /** `heardAt` moves the cursor, and is given only while no chat is behind. */
  async function* store(happenings: Happening[], heardAt?: number) {
    const received = emptyBatch();
    let { session } = cursor;
    const known = new Set(cursor.seen.map(([key]) => key));
    const events: Seen[] = [];
    for (const happening of happenings) {
      const { key, position } = happening;
      if (happening.session !== undefined) session = happening.session ?? undefined;
      if (key && (known.has(key) || fromHistory.has(key))) continue;
      await readInto(received, happening);
      if (!key) continue;
      known.add(key);
      events.push(position ? [key, ...position] : [key]);
    }
    cursor = advance({ ...cursor, session }, events, heardAt);
    yield { ...received, cursor: JSON.stringify(cursor) };
    for (const { acknowledge } of happenings) void acknowledge?.().catch(() => {});
  }

  /** Stores the wait that the vendor has asked for, and gives its end. Any other error is thrown again. */
  async function* noteWait(error: unknown) {
    const waitMs = waitOf(error);
    if (!waitMs) throw error;
    const quietUntil = Date.now() + waitMs;
    cursor = { ...cursor, quietUntil, turn: cursor.turn + 1 };
    yield { ...emptyBatch(), cursor: JSON.stringify(cursor) };
    return quietUntil;
  }

  async function* patiently(work: () => AsyncGenerator<Received, void>) {
    for (;;) {
      try {
        return yield* work();
      } catch (error) {
        await pause((yield* noteWait(error)) - Date.now(), signal);
      }
    }
  }

  try {
    if (cursor.quietUntil) await pause(Math.max(0, cursor.quietUntil - Date.now()), signal);
    const connection = await open({ cursor, inbox, backlog, onClose: (step) => closing.push(step) });
    const openedAt = Date.now();
    const isBehind = () => backlog.next !== undefined || Boolean(connection.isListing?.() || connection.isShared?.());
    async function* catchUp(chat: string) {
      const found = await connection.missed(chat, cursor.since);
      const missed = found.filter(({ position }) => !isBelowFloor(cursor, position));
      for (let at = 0; at < missed.length; at += BATCH) yield* store(missed.slice(at, at + BATCH));
      for (const { key } of found) fromHistory.add(key);
      lastReadAt = Date.now();
      backlog.finish(chat);
    }

    for (let isCurrent = false, restUntil = 0; !signal.aborted; ) {
      const live = inbox.take(BATCH);
      const { next } = backlog;
      if (Date.now() - lastReadAt > LATE_MS) fromHistory.clear();
      if (live.length > 0) {
        for (const chat of isBehind() ? new Set(live.flatMap(({ chats = [] }) => chats)) : []) {
          if (!backlog.isDone(chat) || connection.isShared?.()) yield* patiently(() => catchUp(chat));
        }
        yield* store(live, isBehind() ? undefined : connection.isReplaying?.() ? 0 : live.at(-1)?.at);
      } else if (inbox.ended) {
        return yield inbox.ended;
      } else if (next !== undefined && Date.now() >= restUntil) {
        try {
          yield* catchUp(next);
        } catch (error) {
          restUntil = yield* noteWait(error);
        }
      } else if (isBehind() || connection.isReplaying?.()) {
        await inbox.wait(next === undefined ? SECOND : restUntil - Date.now());
      } else if (!isCurrent) {
        isCurrent = true;
        yield* store([], openedAt);
      } else await inbox.wait();
    }
  } catch (error) {
    if (!(error instanceof Trouble)) throw error;
    if (waitOf(error) && !(error instanceof BudgetSpent)) yield* noteWait(error);
    yield error.failure;
  } finally {
    await Promise.allSettled(closing.map((step) => step()));
  }
}

const emptyBatch = (): Received => ({ kind: "received", inbound: [], cursor: null, ignored: 0, unreadable: 0 });

/** How long the vendor has asked us to wait, if it has. */
const waitOf = (error: unknown) =>
  error instanceof Trouble && error.failure.kind === "unavailable" ? error.failure.waitMs : undefined;

/** An event that cannot be read holds up no other. */
async function readInto(received: Received, happening: Happening): Promise<void> {
  try {
    received.inbound.push(...(await happening.read()));
  } catch (error) {
    if (error instanceof Trouble) throw error;
    received.unreadable++;
    received.unread = [...(received.unread ?? []), JSON.stringify(happening.raw)];
  }
}
