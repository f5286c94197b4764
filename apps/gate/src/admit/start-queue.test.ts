import { expect, test } from "vitest";
import { createStartQueue } from "./start-queue.ts";

test("a burst of one account goes a few at a time and in order, through failures, and holds up no other", async () => {
  const inTurn = createStartQueue();
  const begun = [];
  const endings = [];
  const attempt = (index) => () =>
    new Promise((resolve, reject) => {
      begun.push(index);
      endings.push(() => (index % 2 ? reject(new Error("Failed on purpose")) : resolve(index)));
    });
  const indexes = Array.from({ length: 100 }, (_, index) => index);
  const burst = Promise.allSettled(indexes.map((index) => inTurn("busy", attempt(index))));

  expect(await inTurn("other", async () => "at once")).toBe("at once");
  while (endings.length > 0) {
    expect(endings.length).toBeLessThanOrEqual(16);
    endings.shift()();
    await new Promise(setImmediate);
  }

  expect(begun).toEqual(indexes);
  expect((await burst).map(({ value }) => value)).toEqual(indexes.map((index) => (index % 2 ? undefined : index)));
  expect(await inTurn("busy", async () => "free again")).toBe("free again");
});
