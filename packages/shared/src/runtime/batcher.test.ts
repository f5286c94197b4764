import { expect, test } from "vitest";
import { createBatcher } from "./batcher.ts";

/** A batcher that upper-cases its items, and fails any batch that holds one with "bad" in it. */
function shouting(options = {}, code = "23505") {
  const batches = [];
  const run = async (items) => {
    batches.push(items);
    if (items.some((item) => item.includes("bad"))) throw Object.assign(new Error(items.join()), { code });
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

test("without owners a batch fails whole and once, and the next one runs", async () => {
  const { batches, settle } = shouting();
  expect(await settle(["a", "bad"])).toEqual(["failed: a,bad", "failed: a,bad"]);
  expect(await settle(["b"])).toEqual(["B"]);
  expect(batches).toHaveLength(2);
});

test("tried in parts, only the bad item fails, with its own error", async () => {
  const { settle } = shouting({ ownerOf: String });
  expect(await settle(["a", "bad", "c"])).toEqual(["A", "failed: bad", "C"]);
});

test("after a wait for a lock, an owner's items fail together", async () => {
  const { batches, settle } = shouting({ ownerOf: (item) => item[0] }, "55P03");
  expect(await settle(["x1", "y1", "xbad", "y2"])).toEqual(["failed: x1,xbad", "Y1", "failed: x1,xbad", "Y2"]);
  expect(batches).toHaveLength(3);
});

const POOL = 10;
const fault = (code) => Object.assign(new Error(code), { code });

/** Writes the numbers below 128, each of its own app, through a pool that refuses a write too many. */
async function writeAll(faultOf) {
  let writes = 0;
  let open = 0;
  const submit = createBatcher({
    ownerOf: String,
    async run(items) {
      writes++;
      if (open === POOL) throw fault("QUEUE_TIMEOUT");
      open++;
      await new Promise(setImmediate);
      open--;
      const code = items.map(faultOf).find(Boolean);
      if (code) throw fault(code);
      return items;
    },
  });
  const items = Array.from({ length: 128 }, (_, item) => item);
  const results = await Promise.all(items.map((item) => submit(item).catch(({ code }) => code)));
  expect(results).toEqual(items.map((item) => faultOf(item) ?? item));
  return writes;
}

test("one bad item is found by halves, and fails alone", async () => {
  expect(await writeAll((item) => (item === 37 ? "23505" : undefined))).toBe(1 + 2 * Math.log2(128));
});

test.each([
  ["every other item is bad", (item) => (item % 2 ? "22P02" : undefined)],
  ["one app of many is locked", (item) => (item === 37 ? "55P03" : undefined)],
])("the retries fit in the pool when %s", async (_, faultOf) => {
  await writeAll(faultOf);
});

test("an outage fails the batch whole and once", async () => {
  expect(await writeAll(() => "ECONNRESET")).toBe(1);
});
