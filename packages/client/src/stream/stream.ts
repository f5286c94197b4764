import { ConnectionError } from "../errors.ts";
import type { EventType, Message, StartConversationBody, SwitchboardEvent } from "../generated/types.ts";
import type { Http } from "../http.ts";
import type { RequestOptions, Settings } from "../options.ts";
import { type Sendable, toSend } from "../send.ts";
import { Feed, type FeedOptions } from "./feed.ts";
import { Outbox } from "./outbox.ts";

export type EventOf<T extends EventType> = Extract<SwitchboardEvent, { type: T }>;

export interface StreamOptions<T extends EventType = EventType> extends FeedOptions<T> {
  /** Ends the stream as `close` does. */
  signal?: AbortSignal;
  /** The most unread events to hold. Later ones are fetched again once you have caught up. Default 1,000. */
  maxBuffered?: number;
}

/** Read it with `for await`. Leaving the loop closes it, and a refusal that will not clear is thrown there. */
export class EventStream<T extends EventType = EventType> implements AsyncIterable<EventOf<T>> {
  /** Resolves once the service has first accepted the stream. No event after that is missed. */
  readonly ready: Promise<void>;
  readonly #closed = new AbortController();
  readonly #unread: SwitchboardEvent[] = [];
  readonly #waiting: (() => void)[] = [];
  readonly #feed: Feed;
  readonly #outbox: Outbox;
  #failure: { error: unknown } | undefined;

  /** Use `Switchboard.stream`. */
  constructor(settings: Settings, http: Http, options: StreamOptions<T>) {
    const { signal, maxBuffered = 1000 } = options;
    if (!(maxBuffered >= 1)) throw new RangeError("`maxBuffered` must be at least 1.");
    let accepted = () => {};
    this.#outbox = new Outbox(settings, (frame) => this.#feed.send(frame), this.#closed.signal);
    this.#feed = new Feed(settings, http, options, {
      take: (event) => {
        if (this.#unread.length >= maxBuffered) return false;
        this.#unread.push(event);
        this.#wake();
        return true;
      },
      opened: () => this.#outbox.sendAgain(),
      accepted: () => accepted(),
      answered: (frame) => this.#outbox.answer(frame),
    });
    const close = () => this.close();
    signal?.addEventListener("abort", close);
    if (signal?.aborted) close();
    this.ready = new Promise((resolve, reject) => {
      accepted = resolve;
      this.#feed.run(this.#closed.signal).catch((error) => {
        signal?.removeEventListener("abort", close);
        if (!this.#closed.signal.aborted) this.#failure = { error };
        this.#end(error);
        reject(error);
      });
    });
    // The loop is told too, so nobody has to await this.
    this.ready.catch(() => {});
  }

  /** Sends over the socket. If that breaks first, the send is repeated on the next, and still acts once. */
  send(conversation: string, what: Sendable, options?: RequestOptions): Promise<Message> {
    return this.#outbox.send(conversation, { ...toSend(what), type: "send", conversation }, options);
  }

  start(body: StartConversationBody, options?: RequestOptions): Promise<Message> {
    return this.#outbox.send(JSON.stringify([body.sender, body.to]), { ...body, type: "start" }, options);
  }

  /** Ends the loop. A send that has no answer yet is rejected. */
  close(): void {
    this.#unread.length = 0;
    this.#end();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<EventOf<T>> {
    try {
      for (;;) {
        const event = this.#unread.shift();
        if (event) yield event as EventOf<T>;
        else if (this.#failure) throw this.#failure.error;
        else if (this.#closed.signal.aborted) return;
        else {
          this.#feed.catchUp();
          await new Promise<void>((resolve) => this.#waiting.push(resolve));
        }
      }
    } finally {
      this.close();
    }
  }

  #end(cause?: unknown): void {
    this.#closed.abort(new ConnectionError("closed", "The stream is closed.", { cause }));
    this.#wake();
  }

  #wake(): void {
    for (const resolve of this.#waiting.splice(0)) resolve();
  }
}
