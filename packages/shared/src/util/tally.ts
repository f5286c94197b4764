/** How much each name holds at the moment. */
export class Tally {
  readonly #held = new Map<string, number>();
  total = 0;

  of(name: string): number {
    return this.#held.get(name) ?? 0;
  }

  add(name: string, amount: number): void {
    const held = this.of(name) + amount;
    if (held === 0) this.#held.delete(name);
    else this.#held.set(name, held);
    this.total += amount;
  }
}
