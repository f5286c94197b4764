export type Random = ReturnType<typeof createRandom>;

/** Mulberry32. Each part of a run has its own stream, so that one's draws cannot shift another's. */
export function createRandom(seed: number, stream: string) {
  let state = [...stream].reduce((hash, letter) => Math.imul(hash, 31) + letter.charCodeAt(0), seed);

  function next(): number {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  return {
    chance: (share: number) => next() < share,
    /** A whole number, both ends included. */
    between: (low: number, high: number) => low + Math.floor(next() * (high - low + 1)),
    shuffled: <T>(items: readonly T[]) =>
      items
        .map((item) => ({ item, rank: next() }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}
