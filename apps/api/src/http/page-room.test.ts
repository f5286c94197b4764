import { expect, test } from "vitest";
import { MIB } from "./limits.ts";
import { createPageRoom } from "./page-room.ts";

/** Reads a page whose rows are their own sizes in MiB. */
function read(collect, sizes, fault?) {
  const answer = new AbortController();
  const query = {
    async forEach(take) {
      for (const size of sizes) take(size);
      if (fault) throw fault;
    },
  };
  const items = collect(query, { answered: () => answer.signal, present: (it) => it, bytes: (size) => size * MIB });
  return { items, answered: () => answer.abort() };
}

test("a page is refused while others fill the room, unless it is small", async () => {
  const collect = createPageRoom(10 * MIB);
  const first = read(collect, [4, 4]);
  expect(await first.items).toEqual([4, 4]);
  await expect(read(collect, [3, 3]).items).rejects.toMatchObject({ refusal: { type: "api_error", retry_after: 1 } });
  // The refused one has given back what it took.
  expect(await read(collect, [2, 2]).items).toEqual([2, 2]);
  expect(await read(collect, [0.5, 0.5]).items).toEqual([0.5, 0.5]);
  first.answered();
  expect(await read(collect, [3, 3]).items).toEqual([3, 3]);
});

test("a lone page may be larger than the room, and a failed read keeps none of it", async () => {
  const collect = createPageRoom(10 * MIB);
  await expect(read(collect, [8], new Error("Cut off")).items).rejects.toThrow("Cut off");
  expect(await read(collect, [20, 20]).items).toEqual([20, 20]);
  expect(await read(collect, [1]).items).toEqual([1]);
});
