const KEPT_CALLS = 200;

/** The latest vendor calls of each line or number, for tests to read. They do not survive a restart. */
export class CallRecord {
  readonly #bySender = new Map<string, { method: string; body: unknown }[]>();

  add(senderId: string, method: string, body: unknown): void {
    this.#bySender.set(senderId, [...this.of(senderId), { method, body }].slice(-KEPT_CALLS));
  }

  of(senderId: string) {
    return this.#bySender.get(senderId) ?? [];
  }
}
