import { expect, test } from "vitest";
import { startTestChat } from "../testing/over-http.ts";

test("skip lets the first calls pass", async () => {
  const { script, bot } = await startTestChat();
  await script("POST", "/faults", { method: "sendMessage", mode: "fail", retry_after: 1, skip: 1 });
  const send = async () => (await bot("sendMessage", { text: "part" })).error_code;
  expect([await send(), await send(), await send()]).toEqual([undefined, 429, undefined]);
});

test("a delayed call is applied late", async () => {
  const { script, bot } = await startTestChat();
  await script("POST", "/faults", { mode: "delay", seconds: 0.1 });
  const start = performance.now();
  expect((await bot("sendMessage", { text: "late" })).ok).toBe(true);
  expect(performance.now() - start).toBeGreaterThan(95);
});

test.each([
  [{ mode: "hang" }, ["fulfilled", "rejected"]],
  [{ mode: "delay", seconds: 3600 }, ["fulfilled", "fulfilled"]],
])("clearing the faults ends %j", async (fault, statuses) => {
  const { script, bot, received } = await startTestChat();
  await script("POST", "/faults", fault);
  // One is answered, which proves that the other is being held.
  const sends = [bot("sendMessage", { text: "a" }), bot("sendMessage", { text: "a" })];
  const outcomes = Promise.allSettled(sends);
  await Promise.race(sends);
  expect(await received(7)).toHaveLength(1);
  await script("DELETE", "/faults");
  expect((await outcomes).map(({ status }) => status).sort()).toEqual(statuses);
});

test("a download can fail, be cut off and be late", async () => {
  const { script, act, bot, updates, url, sandboxBot } = await startTestChat();
  await act({ voice: true });
  for (const fault of [{ mode: "fail", status: 502 }, { mode: "lose_answer" }, { mode: "delay", seconds: 0 }]) {
    await script("POST", "/faults", { method: "download", user_id: 7, ...fault });
  }
  const { file_path } = (await bot("getFile", (await updates())[0].message.voice)).result;
  const download = () => fetch(`${url}/file/bot${sandboxBot.token}/${file_path}`);
  expect((await download()).status).toBe(502);
  await expect(download()).rejects.toThrow();
  expect(await (await download()).text()).toMatch(/^OggS/);
});

test.each([
  ["workspace", "U042"],
  ["server", "42"],
])("a fault on a %s is refused with an address, which no call would match", async (noun, address) => {
  const { script } = await startTestChat();
  const { id } = (await script("POST", `/${noun}s`, {})).body;
  expect((await script("POST", "/faults", { [noun]: id, address, mode: "fail" })).status).toBe(400);
  expect((await script("POST", "/faults", { [noun]: id, mode: "fail" })).status).toBe(201);
});
