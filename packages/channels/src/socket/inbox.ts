import type { ChannelFailure } from "../channel.ts";
import type { Inbound } from "../inbound.ts";
import type { Position } from "./cursor.ts";

/** Past this the socket is given up, and history brings what it held. */
const MAX_WAITING = 10_000;

/** Something that happened at the vendor, live or from history. */
export interface Happening {
  /** The same however it comes. Without one it is never taken for a repeat. */
  key?: string;
  /** Set for a message, which history can give again. */
  position?: Position;
  /** The chats whose history comes before it, outermost first. */
  chats?: string[];
  /** What the vendor gave, to be set aside if it cannot be read. */
  raw: unknown;
  read(): Promise<Inbound[]>;
  /** Tells the vendor, once it is stored. */
  acknowledge?(): Promise<unknown>;
  /** The cursor's `session` from here on. Null ends it. */
  session?: unknown;
}

/** Ends a connection, to be tried again from the stored cursor. */
export class Trouble extends Error {
  readonly failure: ChannelFailure;

  constructor(failure: ChannelFailure) {
    super(failure.reason);
    this.failure = failure;
  }
}

/** Trouble that the vendor's own count shows anew to each poller, so its wait need not be stored. */
export class BudgetSpent extends Trouble {}

/** What a socket has given and the feed has not taken yet. */
export class Inbox {
  readonly #waiting: (Happening & { at: number })[] = [];
  #wake = () => {};
  ended: ChannelFailure | undefined;

  add(happening: Happening): void {
    if (this.ended) return;
    this.#waiting.push({ ...happening, at: Date.now() });
    if (this.#waiting.length > MAX_WAITING)
      this.end({ kind: "unavailable", reason: "Events come faster than they are stored" });
    this.#wake();
  }

  end(failure: ChannelFailure): void {
    this.ended ??= failure;
    this.#wake();
  }

  take(limit: number) {
    return this.#waiting.splice(0, limit);
  }

  /** Resolves when there is something to take, the socket has ended, or the time is over. */
  async wait(ms?: number): Promise<void> {
    if (this.#waiting.length > 0 || this.ended) return;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
      if (ms !== undefined) timer = setTimeout(resolve, ms);
    });
    clearTimeout(timer);
  }
}
