import { expect, test } from "vitest";
import { createRandom } from "../random.ts";
import { planFaults } from "./plan.ts";

const plan = (seed: number, count: number, only?: string[]) =>
  planFaults(createRandom(seed, "faults"), { count, gapMs: 1000, only });

test("a seed gives one plan", () => {
  expect(plan(1, 200)).toEqual(plan(1, 200));
  expect(plan(1, 200)).not.toEqual(plan(2, 200));
});

test("the short run has every kind of fault", () => {
  for (let seed = 0; seed < 20; seed++) expect(new Set(plan(seed, 28).map(({ kind }) => kind)).size).toBe(19);
});

test("the short run kills, stops and freezes replicas, and spares none", () => {
  for (let seed = 0; seed < 20; seed++) {
    const faults = plan(seed, 28).filter(({ target }) => target.startsWith("replica"));
    expect(faults.map(({ kind }) => kind).sort()).toEqual(["freeze-long", "freeze-short", "kill", "term"]);
    expect(new Set(faults.map(({ target }) => target))).toEqual(new Set(["replica-1", "replica-2", "replica-3"]));
  }
});

test("a plan can be narrowed to kinds, families and roles", () => {
  const names = plan(1, 12, ["kill:gate", "redis"]).map(({ kind, target }) => `${kind} ${target}`);
  expect(new Set(names)).toEqual(new Set(["kill gate-1", "kill gate-2", "redis-empty redis", "redis-kill redis"]));
  expect(() => plan(1, 1, ["kill:redis"])).toThrow('There is no fault "kill:redis"');
});
