/** A text that is still being written, as the pieces of a streamed message. */
export class Draft implements AsyncIterable<string> {
  text = "";
  readonly #dropped = new AbortController();
  #isWhole = false;
  #wake = () => {};

  /** Fires if the text is not to become a message this way. */
  get dropped(): AbortSignal {
    return this.#dropped.signal;
  }

  add(piece: string): void {
    this.text += piece;
    this.#wake();
  }

  finish(): void {
    this.#isWhole = true;
    this.#wake();
  }

  drop(): void {
    this.#dropped.abort();
    this.#wake();
  }

  /** Only `finish` ends the pieces, so half a text never passes for a whole. */
  async *[Symbol.asyncIterator](): AsyncIterator<string> {
    for (let given = 0; ; ) {
      this.dropped.throwIfAborted();
      const piece = this.text.slice(given);
      given += piece.length;
      if (piece) yield piece;
      else if (this.#isWhole) return;
      else await new Promise<void>((resolve) => (this.#wake = resolve));
    }
  }
}
