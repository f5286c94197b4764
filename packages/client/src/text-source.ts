export type Pieces = AsyncIterable<string> | Iterable<string>;

/** The pieces of a text, kept as they are read so that a retry can start from the first. */
export class TextSource {
  readonly #pieces: AsyncIterator<unknown> | Iterator<unknown>;
  readonly #read: string[] = [];
  readonly #failure = new AbortController();
  #reading: Promise<void> | undefined;
  #isDone = false;

  constructor(pieces: Pieces) {
    const iterate = Object(pieces)[Symbol.asyncIterator] ?? Object(pieces)[Symbol.iterator];
    if (!iterate) throw new TypeError("A streamed message needs an iterable of strings. Is an `await` missing?");
    this.#pieces = iterate.call(pieces);
  }

  /** Aborts with whatever the pieces threw. */
  get failed(): AbortSignal {
    return this.#failure.signal;
  }

  /** The body of one attempt. Only the end of the pieces closes it, so half a text never passes for a whole. */
  open(onEnd: () => void): ReadableStream<Uint8Array> {
    let next = 0;
    const pull = async (body: ReadableStreamDefaultController<string>) => {
      while (next === this.#read.length && !this.#isDone) {
        this.#reading ??= this.#readOne().finally(() => {
          this.#reading = undefined;
        });
        await this.#reading;
      }
      this.failed.throwIfAborted();
      if (next === this.#read.length) {
        onEnd();
        return body.close();
      }
      body.enqueue(this.#read.slice(next).join(""));
      next = this.#read.length;
    };
    return new ReadableStream({ pull }).pipeThrough(new TextEncoderStream());
  }

  /** Tells the pieces' maker to stop. Not awaited: a generator hears it only at its next `yield`. */
  close(): void {
    if (this.#isDone) return;
    this.#fail(new Error("The request is over."));
  }

  #fail(reason: unknown): void {
    this.#isDone = true;
    this.#failure.abort(reason);
    (async () => this.#pieces.return?.())().catch(() => {});
  }

  async #readOne(): Promise<void> {
    try {
      const { done, value } = await this.#pieces.next();
      if (done) this.#isDone = true;
      else if (typeof value !== "string") throw new TypeError("Each piece of a streamed message must be a string.");
      else if (value !== "") this.#read.push(value);
    } catch (error) {
      this.#fail(error);
    }
  }
}
