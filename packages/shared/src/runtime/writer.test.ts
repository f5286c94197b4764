import { expect, test } from "vitest";
import { createWriter } from "./writer.ts";

const POOL = 10;
const fault = (code) => Object.assign(new Error(code), { code });

/** Writes the numbers below 128, each of its own app, through a pool that refuses a write too many. */
async function writeAll(faultOf) {
  let writes = 0;
  let open = 0;
  const submit = createWriter({
    ownerOf: String,
    async write(items) {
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
