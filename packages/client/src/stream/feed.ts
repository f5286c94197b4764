import { ConnectionError, SwitchboardError } from "../errors.ts";
import type { EventType, ServerFrame, SwitchboardEvent } from "../generated/types.ts";
import { type Http, searchOf } from "../http.ts";
import type { Settings } from "../options.ts";
import { backoffMs, isPassing, sleep } from "../retry.ts";
import { Connection, type Ending } from "./connection.ts";

export interface FeedOptions<T extends EventType = EventType> {
  /** The last event that you handled. Without it, the stream starts with the next event to happen. */
  after?: string;
  type?: T | T[];
  /** A connection that is silent for this long is probed, and replaced after as long again. Default 15,000. */
  heartbeatMs?: number;
  /** Told of each failure that the stream will get over by itself. */
  onReconnect?(why: { error: SwitchboardError | ConnectionError; code?: number; delayMs: number }): void;
}

interface Reader {
  /** False if there is no room for it. */
  take(event: SwitchboardEvent): boolean;
  opened(): void;
  accepted(): void;
  answered(frame: Extract<ServerFrame, { type: "ack" | "error" }>): void;
}

/** A code of our own: the connection was given up, to read on from the cursor. */
const REWIND = 0;
/** Before this, a connection that ends counts as a failure to connect. */
const STEADY_MS = 5000;

/** Follows the log across connections. */
export class Feed {
  readonly #settings: Settings;
  readonly #http: Http;
  readonly #options: FeedOptions;
  readonly #reader: Reader;
  readonly #types: EventType[];
  /** The last event taken. Empty while the log is, and undefined until its end has been looked up. */
  #cursor: string | undefined;
  #connection: Connection | undefined;
  #skipping = false;

  constructor(settings: Settings, http: Http, options: FeedOptions, reader: Reader) {
    this.#settings = settings;
    this.#http = http;
    this.#options = options;
    this.#reader = reader;
    this.#types = [options.type ?? []].flat();
    this.#cursor = options.after || undefined;
  }

  /** Ends only by throwing: a lasting refusal, or the signal's reason. */
  async run(signal: AbortSignal): Promise<never> {
    signal.addEventListener("abort", () => this.#connection?.end(1000));
    for (let failures = 0; ; failures++) {
      const began = Date.now();
      let code: number | undefined;
      let error: unknown;
      try {
        await this.#findCursor(signal);
        signal.throwIfAborted();
        const ending = await this.#connect(signal);
        code = ending.code;
        error = ending.error ? new SwitchboardError(ending.error) : errorOf(ending);
      } catch (thrown) {
        error = thrown;
      }
      signal.throwIfAborted();
      if (code === REWIND || (code && Date.now() - began > STEADY_MS)) failures = 0;
      if (code === REWIND) continue;
      if (!isPassing(error)) throw error;
      const atOnce = code === 1012 && failures <= 1;
      const delayMs = error.retryAfter ? error.retryAfter * 1000 : atOnce ? 0 : backoffMs(failures);
      this.#options.onReconnect?.({ error, code, delayMs });
      await sleep(delayMs, signal);
    }
  }

  send(frame: string): void {
    this.#connection?.send(frame);
  }

  /** Goes back for the events that there was no room for. */
  catchUp(): void {
    if (this.#skipping) this.#connection?.end(REWIND);
  }

  async #edge(from: "start" | "end", signal: AbortSignal): Promise<SwitchboardEvent | undefined> {
    return (await this.#http.call("listEvents", { query: { from, limit: 1 } }, { signal, maxRetries: 0 })).data[0];
  }

  /** A socket without `after` starts at its own opening, so one that broke before its first event would leave a gap. */
  async #findCursor(signal: AbortSignal): Promise<void> {
    this.#cursor ??= (await this.#edge("end", signal))?.id ?? "";
    if (this.#cursor) return;
    const first = await this.#edge("start", signal);
    if (!first) return;
    if (this.#types.length === 0 || this.#types.includes(first.type)) this.#reader.take(first);
    this.#cursor = first.id;
  }

  #connect(signal: AbortSignal): Promise<Ending> {
    const { url, key, WebSocket: Socket = globalThis.WebSocket } = this.#settings;
    if (!Socket) throw new TypeError("This runtime has no WebSocket: give one as the `WebSocket` option.");
    const query = searchOf({ after: this.#cursor || undefined, type: this.#types });
    const socket = new Socket(
      `${url.replace(/^http/, "ws")}/v1/stream${query}`,
      key ? ["svc", `svc.key.${key}`] : ["svc"],
    );
    this.#skipping = false;
    const connection: Connection = new Connection(socket, this.#options.heartbeatMs ?? 15_000, {
      opened: () => {
        // A refused stream opens too. Only an answer shows that this one was accepted.
        connection.probe();
        this.#reader.opened();
        if (this.#cursor) return;
        // The log's first event may have come while the socket opened.
        this.#edge("start", signal).then(
          (first) => first && connection.end(REWIND),
          () => connection.end(1006),
        );
      },
      received: (frame) => {
        if (frame.type !== "error" || frame.ref !== undefined) this.#reader.accepted();
        if (frame.type === "ack" || frame.type === "error") this.#reader.answered(frame);
        if (frame.type !== "event" || this.#skipping) return;
        if (!this.#cursor) connection.end(REWIND);
        // The socket stays, since the reader may be waiting for the answer to a send.
        else if (!this.#reader.take(frame.event)) this.#skipping = true;
        else this.#cursor = frame.event.id;
      },
    });
    this.#connection = connection;
    return connection.ended;
  }
}

function errorOf({ code }: Ending): ConnectionError {
  const isRefusal = code >= 4400 && code < 4500 && code !== 4429;
  return new ConnectionError(isRefusal ? "closed" : "network", `The stream's connection ended with code ${code}.`);
}
