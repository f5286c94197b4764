import { ConnectionError, SwitchboardError } from "../errors.ts";
import type { AckServerFrame, ErrorServerFrame, Message } from "../generated/types.ts";
import type { RequestOptions, Settings } from "../options.ts";
import { randomKey, withRetries } from "../retry.ts";

/** The service closes the socket on a larger frame, and would do so again at every repeat. */
const MAX_FRAME_BYTES = 2 * 1024 * 1024;

interface Unanswered {
  frame: string;
  resolve(message: Message): void;
  reject(error: unknown): void;
}

/** A stream's sends. One at a time is out for each conversation, so that no repeat is overtaken. */
export class Outbox {
  readonly #settings: Settings;
  readonly #transmit: (frame: string) => void;
  readonly #closed: AbortSignal;
  readonly #unanswered = new Map<string | number | undefined, Unanswered>();
  readonly #lastTo = new Map<string, Promise<unknown>>();
  #refs = 0;

  constructor(settings: Settings, transmit: (frame: string) => void, closed: AbortSignal) {
    this.#settings = settings;
    this.#transmit = transmit;
    this.#closed = closed;
  }

  send(to: string, fields: object, options: RequestOptions = {}): Promise<Message> {
    const idempotencyKey = options.idempotencyKey ?? randomKey();
    const signal = options.signal ? AbortSignal.any([options.signal, this.#closed]) : this.#closed;
    const { timeoutMs = this.#settings.timeoutMs } = options;
    const attempt = () => this.#attempt({ ...fields, idempotency_key: idempotencyKey }, timeoutMs, signal);
    const turn = this.#lastTo.get(to) ?? Promise.resolve();
    const sent = turn.then(() => withRetries(this.#settings, { ...options, idempotencyKey, signal }, attempt));
    const over = sent
      .catch(() => {})
      .then(() => this.#lastTo.get(to) === over && this.#lastTo.delete(to)) as Promise<unknown>;
    this.#lastTo.set(to, over);
    return sent;
  }

  /** For a new connection. */
  sendAgain(): void {
    for (const { frame } of this.#unanswered.values()) this.#transmit(frame);
  }

  answer(frame: AckServerFrame | ErrorServerFrame): void {
    const waiting = this.#unanswered.get(frame.ref);
    if (frame.type === "ack") waiting?.resolve(frame.message);
    else waiting?.reject(new SwitchboardError(frame.error));
  }

  async #attempt(fields: { idempotency_key: string }, timeoutMs: number, signal: AbortSignal): Promise<Message> {
    const ref = ++this.#refs;
    const frame = JSON.stringify({ ...fields, ref });
    if (new TextEncoder().encode(frame).length > MAX_FRAME_BYTES)
      throw new RangeError("A send may take at most 2 MiB.");
    const fail = (error: unknown) => this.#unanswered.get(ref)?.reject(error);
    const abort = () => {
      const { reason } = signal;
      // An error of its own, to carry this send's idempotency key.
      fail(
        reason instanceof ConnectionError
          ? new ConnectionError("closed", reason.message, { cause: reason.cause })
          : reason,
      );
    };
    const overdue = () => fail(new ConnectionError("timeout", `The send got no answer within ${timeoutMs} ms.`));
    const timer = setTimeout(overdue, Math.min(timeoutMs, 2 ** 31 - 1));
    signal.addEventListener("abort", abort);
    try {
      return await new Promise((resolve, reject) => {
        this.#unanswered.set(ref, { frame, resolve, reject });
        this.#transmit(frame);
      });
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
      this.#unanswered.delete(ref);
    }
  }
}
