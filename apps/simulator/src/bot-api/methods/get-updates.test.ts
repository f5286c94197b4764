import { describe, expect, test, vi } from "vitest";
import { createScene } from "../../testing/in-process.ts";
import { revokeToken } from "../../world/bots.ts";
import { queueUpdates } from "../../world/updates.ts";
import { getUpdates } from "./get-updates.ts";
import { deleteWebhook, getWebhookInfo, setWebhook } from "./webhook.ts";

const HOUR_MS = 3_600_000;
const WEBHOOK = { url: "https://example.com/hook" };
const OTHER_POLLER = {
  code: 409,
  message: "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running",
};

function createPoller() {
  const scene = createScene();
  /** Polls late enough not to be throttled, and names each update by its text or its type. */
  async function poll(params = {}) {
    vi.advanceTimersByTime(3_000);
    const updates = await scene.call(getUpdates, params);
    return updates.map((update) => update.message?.text ?? Object.keys(update)[1]);
  }
  return { ...scene, poll, firstId: scene.bot.nextUpdateId };
}

/** Lets time pass until the call ends. */
async function timed(call) {
  const start = Date.now();
  const outcome = call.catch((error) => error).then((result) => ({ result, ms: Date.now() - start }));
  await vi.runAllTimersAsync();
  return outcome;
}

describe("offset", () => {
  test("updates have sequential ids and repeat until an offset confirms them", async () => {
    const { say, call, poll, firstId } = createPoller();
    say("a", "b", "c");
    expect((await call(getUpdates)).map((update) => update.update_id - firstId)).toEqual([0, 1, 2]);
    expect(await poll()).toEqual(["a", "b", "c"]);
    expect(await poll({ offset: firstId + 2 })).toEqual(["c"]);
    expect(await poll({ offset: firstId })).toEqual(["c"]);
    expect(await poll()).toEqual(["c"]);
  });

  test("a negative one keeps only the last updates", async () => {
    const { say, poll } = createPoller();
    say("a", "b", "c");
    expect(await poll({ offset: -5 })).toEqual(["a", "b", "c"]);
    expect(await poll({ offset: -2 })).toEqual(["b", "c"]);
    expect(await poll()).toEqual(["b", "c"]);
  });

  test("one more than 10 beyond the next id confirms nothing", async () => {
    const { say, poll, bot } = createPoller();
    say("a");
    expect(await poll({ offset: bot.nextUpdateId + 11 })).toEqual(["a"]);
    expect(await poll({ offset: bot.nextUpdateId + 10 })).toEqual([]);
  });

  test("repeated within half a second, it yields one update", async () => {
    const { say, call } = createPoller();
    say("a", "b");
    expect(await call(getUpdates)).toHaveLength(2);
    vi.advanceTimersByTime(499);
    expect(await call(getUpdates)).toHaveLength(1);
    vi.advanceTimersByTime(500);
    expect(await call(getUpdates)).toHaveLength(2);
  });

  test("repeated within three seconds, it waits at least three", async () => {
    const { call } = createPoller();
    expect(await timed(call(getUpdates))).toEqual({ result: [], ms: 0 });
    vi.advanceTimersByTime(2_999);
    expect(await timed(call(getUpdates))).toEqual({ result: [], ms: 3_000 });
    expect(await timed(call(getUpdates))).toEqual({ result: [], ms: 0 });
  });
});

test("limit is clamped to between 1 and 100", async () => {
  const { say, poll } = createPoller();
  say(...Array(101).fill("a"));
  const counts = [];
  for (const limit of [undefined, 500, 7, 0, -3]) counts.push((await poll({ limit })).length);
  expect(counts).toEqual([100, 100, 7, 1, 1]);
});

test("timeout is clamped to 50 seconds, and an update ends it early", async () => {
  const { say, call, poll } = createPoller();
  expect(await timed(call(getUpdates, { timeout: 600 }))).toEqual({ result: [], ms: 50_000 });
  const waiting = poll({ timeout: 50 });
  say("a");
  expect(await waiting).toEqual(["a"]);
});

test("updates are kept for 24 hours", async () => {
  const { say, poll } = createPoller();
  say("old");
  vi.advanceTimersByTime(23 * HOUR_MS);
  say("new");
  expect(await poll()).toEqual(["old", "new"]);
  vi.advanceTimersByTime(HOUR_MS);
  expect(await poll()).toEqual(["new"]);
});

test("ids restart at random after a quiet week, and the old offset loses nothing", async () => {
  const { say, call, firstId } = createPoller();
  say("a");
  vi.advanceTimersByTime(7 * 24 * HOUR_MS);
  say("b");
  const [update] = await call(getUpdates, { offset: firstId + 1 });
  expect(update.message.text).toBe("b");
  expect(update.update_id).not.toBe(firstId + 1);
});

describe("allowed_updates", () => {
  test("filters at creation and persists while omitted", async () => {
    const { say, block, poll } = createPoller();
    say("queued before");
    await poll({ allowed_updates: ["my_chat_member"] });
    await poll();
    say("lost");
    block(true);
    expect(await poll({ allowed_updates: [] })).toEqual(["queued before", "my_chat_member"]);
    say("back");
    expect((await poll()).at(-1)).toBe("back");
  });

  test("leaves reactions out unless they are named", async () => {
    const { world, bot, poll } = createPoller();
    expect(queueUpdates(world, bot, [{ message_reaction: {} }])).toHaveLength(0);
    await poll({ allowed_updates: ["message_reaction"] });
    expect(queueUpdates(world, bot, [{ message_reaction: {} }])).toHaveLength(1);
  });
});

describe("two pollers", () => {
  test("the older gets 409 at once, and a second 409 three seconds late", async () => {
    const { call } = createPoller();
    const first = call(getUpdates, { timeout: 50 });
    const second = call(getUpdates, { timeout: 50 });
    await expect(first).rejects.toMatchObject(OTHER_POLLER);
    const third = call(getUpdates, { timeout: 50 });
    expect(await timed(second)).toMatchObject({ result: OTHER_POLLER, ms: 3_000 });
    expect(await third).toEqual([]);
  });

  test("a poll whose caller hung up is not a rival", async () => {
    const { call } = createPoller();
    const caller = new AbortController();
    const abandoned = call(getUpdates, { timeout: 50 }, caller.signal);
    caller.abort();
    expect(await abandoned).toEqual([]);
    expect(vi.getTimerCount()).toBe(0);
  });
});

test("revoking the token ends a waiting poll with 401", async () => {
  const { world, bot, call } = createPoller();
  const waiting = call(getUpdates, { timeout: 50 });
  revokeToken(world, bot);
  await expect(waiting).rejects.toMatchObject({ code: 401, message: "Unauthorized" });
});

describe("a webhook", () => {
  test("ends a waiting poll and refuses new ones", async () => {
    const { call, poll } = createPoller();
    const waiting = call(getUpdates, { timeout: 50 });
    await call(setWebhook, WEBHOOK);
    await expect(waiting).rejects.toMatchObject({ code: 409, message: "Conflict: terminated by setWebhook request" });
    await expect(poll()).rejects.toThrow(
      "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first",
    );
  });

  test("can always be deleted, which keeps the queue unless told otherwise", async () => {
    const { say, call, poll } = createPoller();
    await call(setWebhook, WEBHOOK);
    say("a");
    expect(await call(getWebhookInfo)).toMatchObject({ ...WEBHOOK, pending_update_count: 1 });
    await call(deleteWebhook);
    expect(await poll()).toEqual(["a"]);
    expect(await call(deleteWebhook, { drop_pending_updates: true })).toBe(true);
    expect(await call(getWebhookInfo)).toMatchObject({ url: "", pending_update_count: 0 });
  });

  test("must be HTTPS", async () => {
    await expect(createPoller().call(setWebhook, { url: "http://example.com" })).rejects.toThrow("An HTTPS URL must");
  });
});
