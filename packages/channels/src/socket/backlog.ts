/** The chats whose history has yet to be read after a gap. */
export class Backlog {
  readonly #pending = new Set<string>();
  readonly #done = new Set<string>();

  add(chats: Iterable<string>): void {
    for (const chat of chats) if (!this.#done.has(chat)) this.#pending.add(chat);
  }

  get next(): string | undefined {
    return this.#pending.values().next().value;
  }

  isDone(chat: string): boolean {
    return this.#done.has(chat);
  }

  finish(chat: string): void {
    this.#pending.delete(chat);
    this.#done.add(chat);
  }
}
