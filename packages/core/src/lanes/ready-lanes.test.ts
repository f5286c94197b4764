import { expect, test, vi } from "vitest";
import { ReadyLanes, WAITING_PER_TARGET } from "./ready-lanes.ts";

/** A name's first letter is its app, and its first two are its target. */
const lane = (name) => ({ name, kind: "send", app_id: name[0], target: name.slice(0, 2) });
const names = (lanes) => lanes.map(({ name }) => name);

function readyWith(offered, slots = {}, onBacklog = () => {}) {
  const ready = new ReadyLanes({ total: 100, perApp: 100, perTarget: () => 100, ...slots }, onBacklog);
  for (const name of offered) ready.offer(lane(name));
  return ready;
}

test("apps take turns, and so do an app's targets", () => {
  const ready = readyWith(["ax1", "ax2", "ax3", "ay1", "bx1", "bx2"]);
  expect(names(ready.take())).toEqual(["ax1", "bx1", "ay1", "bx2", "ax2", "ax3"]);
});

test("turns carry over when slots come free one at a time", () => {
  const ready = readyWith(["ax1", "ax2", "ay1", "bx1", "bx2"], { total: 1 });
  const order = [];
  for (let [next] = ready.take(); next; [next] = ready.take()) {
    order.push(next.name);
    ready.release(next);
  }
  expect(order).toEqual(["ax1", "bx1", "ay1", "bx2", "ax2"]);
});

test("a lane offered twice waits once", () => {
  expect(names(readyWith(["ax1", "ax2", "ax1"]).take())).toEqual(["ax1", "ax2"]);
});

test.each([
  ["in all", { total: 2 }, ["ax1", "bx1"], "ay1"],
  ["per app", { perApp: 1 }, ["ax1", "bx1"], "ay1"],
  ["per target", { perTarget: () => 1 }, ["ax1", "bx1", "ay1"], "ax2"],
])("the cap %s holds until a slot is given back", (_, slots, first, next) => {
  const ready = readyWith(["ax1", "ax2", "ay1", "bx1"], slots);
  expect(names(ready.take())).toEqual(first);
  expect(ready.take()).toEqual([]);
  expect(names(ready.waiting())).toContain(next);
  ready.release(lane("ax1"));
  expect(names(ready.take())).toEqual([next]);
});

test("a slot is wanted when its worker or app is full, or its target has lanes waiting", () => {
  const isWanted = (offered, slots) => {
    const ready = readyWith(offered, slots);
    return ready.isWanted(ready.take()[0]);
  };
  expect(isWanted(["ax1", "bx1"], { total: 1 })).toBe(true);
  expect(isWanted(["ax1", "ay1"], { perApp: 1 })).toBe(true);
  expect(isWanted(["ax1", "ax2"], { perTarget: () => 1 })).toBe(true);
  expect(isWanted(["ax1", "bx1", "bx2"], { perTarget: () => 1 })).toBe(false);
});

test("a target keeps only so many names, and asks for the rest when the last one starts", () => {
  const onBacklog = vi.fn();
  const offered = Array.from({ length: WAITING_PER_TARGET + 5 }, (_, index) => `ax${index}`);
  const slots = { total: WAITING_PER_TARGET - 1, perApp: Infinity, perTarget: () => Infinity };
  const ready = readyWith(offered, slots, onBacklog);
  expect(ready.waiting()).toHaveLength(WAITING_PER_TARGET);
  const [first] = ready.take();
  expect(onBacklog).not.toHaveBeenCalled();
  ready.release(first);
  ready.take();
  expect(onBacklog).toHaveBeenCalledOnce();
});

test("what a sweep finds goes ahead of a backlog, even a full one", () => {
  const named = (name) => ({ name, kind: "send", app_id: "app", target: "target" });
  const ready = new ReadyLanes({ total: 2, perApp: 2, perTarget: () => 2 }, () => {});
  for (let index = 0; index < WAITING_PER_TARGET; index++) ready.offer(named(`waiting ${index}`));
  expect(ready.crowded(100)).toEqual(["target"]);
  ready.offerOldest([named("orphan")]);
  expect(ready.take().map(({ name }) => name)).toEqual(["orphan", "waiting 0"]);
});

test.each([
  ["in all", { total: 1 }, "bx1"],
  ["for the app", { perApp: 1 }, "ay1"],
  ["for the target", { perTarget: () => 1 }, "ax2"],
])("a spare slot counts against the slots %s until it is released", (_, slots, other) => {
  const ready = readyWith([], slots);
  expect(ready.takeSpare(lane("ax1"))).toBe(true);
  expect(ready.takeSpare(lane(other))).toBe(false);
  ready.release(lane("ax1"));
  expect(ready.takeSpare(lane(other))).toBe(true);
});

test("no slot is spare while a lane of the same target waits", () => {
  expect(readyWith(["ax1"]).takeSpare(lane("ax2"))).toBe(false);
});
