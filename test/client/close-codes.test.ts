import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Switchboard } from "../../packages/client/src/index.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());
const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);

/** A stream on sockets whose far end the test plays. */
async function played(options = {}) {
  const sockets = [];
  class WebSocket extends EventTarget {
    sent = [];
    constructor(url) {
      super();
      this.after = new URL(url).searchParams.get("after");
      sockets.push(this);
      queueMicrotask(() => this.emit("open"));
    }
    emit = (type, fields = {}) => this.dispatchEvent(Object.assign(new Event(type), fields));
    give = (frame) => this.emit("message", { data: JSON.stringify(frame) });
    send = (frame) => this.sent.push(JSON.parse(frame));
    sends = () => this.sent.filter(({ type }) => type === "send");
    close() {}
  }
  const stream = new Switchboard({ key: "fk_test_a", WebSocket }).stream({ after: "evt_0", ...options });
  await pass();
  return { stream, sockets, events: stream[Symbol.asyncIterator]() };
}

test.each([
  [4400, "invalid_request"],
  [4401, "authentication"],
  [4403, "permission"],
])("%i is thrown, after the events before it", async (code, type) => {
  const { stream, sockets, events } = await played();
  const sent = stream.send("conv", "Hi").catch((error) => error);
  sockets[0].give({ type: "event", event: { id: "evt_1" } });
  sockets[0].give({ type: "error", error: { type } });
  sockets[0].emit("close", { code });
  await pass(60_000);
  expect((await events.next()).value.id).toBe("evt_1");
  await expect(events.next()).rejects.toMatchObject({ name: "SwitchboardError", type });
  expect(await sent).toMatchObject({ reason: "closed", cause: { type } });
  expect(sockets).toHaveLength(1);
});

test.each([
  [4429, 5000, { type: "error", error: { type: "rate_limited", retry_after: 5 } }],
  [4500, 2000, { type: "error", error: { type: "api_error", retry_after: 2 } }],
  [4503, 1000, { type: "error", error: { type: "api_error", retry_after: 1 } }],
  [1012, 0, { type: "reconnect" }],
  [1008, 250, undefined],
  [1001, 250, undefined],
  [1011, 250, undefined],
  [1006, 250, undefined],
])("%i resumes within %i ms, and repeats an unanswered send", async (code, wait, frame) => {
  const { stream, sockets } = await played();
  const sent = stream.send("conv", "Hi");
  await pass();
  sockets[0].give({ type: "event", event: { id: "evt_1" } });
  if (frame) sockets[0].give(frame);
  sockets[0].emit("close", { code });
  if (wait) await pass(wait - 100);
  expect(sockets).toHaveLength(1);
  await pass(wait ? 100 : 0);
  expect(sockets[1].after).toBe("evt_1");
  expect(sockets[1].sends()).toEqual([{ ...sockets[0].sends()[0], idempotency_key: expect.any(String) }]);
  expect(sockets[1].sends()).toEqual(sockets[0].sends());
  sockets[1].give({ type: "ack", ref: sockets[1].sends()[0].ref, message: { id: "msg_1" } });
  expect(await sent).toEqual({ id: "msg_1" });
  stream.close();
});

test("a paced send is repeated before the next to its conversation leaves", async () => {
  const { stream, sockets } = await played();
  const [socket] = sockets;
  const sent = Promise.all([stream.send("conv", "one"), stream.send("conv", "two")]);
  for (const answer of [
    { type: "error", error: { type: "rate_limited", retry_after: 1 } },
    { type: "ack" },
    { type: "ack" },
  ]) {
    await pass(1000);
    socket.give({ ...answer, ref: socket.sends().at(-1).ref });
  }
  await sent;
  expect(socket.sends().map(({ content }) => content)).toEqual(["one", "one", "two"]);
  expect(socket.sends()[1].idempotency_key).toBe(socket.sends()[0].idempotency_key);
  stream.close();
});

test("a quiet connection stays while it answers probes, and is replaced when it does not", async () => {
  const { stream, sockets } = await played();
  await pass(29_000);
  expect(sockets[0].sent).toHaveLength(2);
  sockets[0].give({ type: "pong", ref: "ping" });
  await pass(29_000);
  expect(sockets).toHaveLength(1);
  await pass(2000);
  expect(sockets).toHaveLength(2);
  stream.close();
});

test("a signal ends a waiting loop, and leaves no timer", async () => {
  const stop = new AbortController();
  const { events } = await played({ signal: stop.signal });
  const next = events.next();
  stop.abort();
  expect((await next).done).toBe(true);
  expect(vi.getTimerCount()).toBe(0);
});

test.each([null, 5, {}, { type: "event" }, { type: "event", event: {} }, { type: "error", ref: 1, error: null }])(
  "the broken frame %j costs a connection, but not the place in the log",
  async (frame) => {
    const { stream, sockets, events } = await played();
    sockets[0].give(frame);
    await pass(250);
    expect(sockets.map(({ after }) => after)).toEqual(["evt_0", "evt_0"]);
    sockets[1].give({ type: "of_a_later_version" });
    sockets[1].give({ type: "event", event: { id: "evt_1" } });
    expect((await events.next()).value).toEqual({ id: "evt_1" });
    stream.close();
  },
);
