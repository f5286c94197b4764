import { expect, test } from "vitest";
import { createBatcher } from "./batcher.ts";

/** A batcher that upper-cases its items, and fails any batch that holds one with "bad" in it. */
function shouting(options = {}) {
  const batches = [];
  const run = async (items) => {
    batches.push(items);
    if (items.some((item) => item.includes("bad"))) throw new Error(items.join());
    return items.map((item) => item.toUpperCase());
  };
  const submit = createBatcher({ run, ...options });
  const settle = (items) => Promise.all(items.map((item) => submit(item).catch(({ message }) => `failed: ${message}`)));
  return { batches, settle };
}

test("items that come together share a batch, up to maxItems, and each gets its own result", async () => {
  const { batches, settle } = shouting({ maxItems: 2 });
  expect(await settle(["a", "b", "c"])).toEqual(["A", "B", "C"]);
  expect(batches).toEqual([["a", "b"], ["c"]]);
});

test("what arrives while a batch runs waits, and is the next batch", async () => {
  const batches = [];
  let finishFirst = () => {};
  const submit = createBatcher({
    async run(items) {
      if (batches.push(items) === 1) await new Promise((resolve) => (finishFirst = resolve));
      return items;
    },
  });
  const results = [];
  for (const item of [1, 2, 3]) {
    results.push(submit(item));
    await new Promise(setImmediate);
  }
  expect(batches).toEqual([[1]]);
  finishFirst();
  expect(await Promise.all(results)).toEqual([1, 2, 3]);
  expect(batches).toEqual([[1], [2, 3]]);
});

test("without regrouping a batch fails whole and once, and the next one runs", async () => {
  const { batches, settle } = shouting();
  expect(await settle(["a", "bad"])).toEqual(["failed: a,bad", "failed: a,bad"]);
  expect(await settle(["b"])).toEqual(["B"]);
  expect(batches).toHaveLength(2);
});

test("tried singly, only the bad item fails, with its own error", async () => {
  const { settle } = shouting({ regroup: (_error, _item, index) => String(index) });
  expect(await settle(["a", "bad", "c"])).toEqual(["A", "failed: bad", "C"]);
});

test("a part that cannot be split further fails together", async () => {
  const { batches, settle } = shouting({ regroup: (_error, item) => item[0] });
  expect(await settle(["x1", "y1", "xbad", "y2"])).toEqual(["failed: x1,xbad", "Y1", "failed: x1,xbad", "Y2"]);
  expect(batches).toHaveLength(3);
});
