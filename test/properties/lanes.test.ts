import { enqueue } from "@switchboard/core/lanes/enqueue";
import { startLaneWorker } from "@switchboard/core/lanes/lane-worker";
import { openRuntime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";
import { joinWorkers } from "@switchboard/shared/runtime/worker";
import fc from "fast-check";
import { afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { createInbox } from "../support/inbox.ts";

const LANES = 4;
const NEVER_MS = 3_600_000;
const PATIENTLY = { interval: 5, timeout: 10_000 };
// A run depends on how the servers interleave it, so a smaller case would prove little.
const RUNS = { seed: 1, numRuns: 20, endOnFailure: true };
const ROLLBACK = new Error("Rolled back on purpose");

const cluster = useCluster({ roles: [] });
const workers = [];

beforeAll(() => cluster.sql`create table outcomes (position serial primary key, outcome json not null)`);
beforeEach(async () => {
  await cluster.sql`truncate outcomes, lanes, lane_tails`;
  await cluster.emptyRedis();
});
afterEach(() => Promise.all(workers.splice(0).map((worker) => worker.stop())));

/** A worker with connections of its own. Unless `timing` says otherwise it sweeps only once, as it starts. */
async function startWorker(act, { timing = {}, slots = {}, whileRecording = async () => {} } = {}) {
  const runtime = await openRuntime(cluster.runtime.config, {
    name: "lanes",
    timing: { sweepMs: NEVER_MS, ...timing },
  });
  const member = await joinWorkers(runtime, "test");
  const lanes = startLaneWorker(runtime, member, {
    kind: "send",
    slots: { total: 3, perApp: 2, perTarget: () => 2, ...slots },
    load: async (_, items) => items.map((item) => ({ ...item, loaded: true })),
    act,
    async record(tx, outcomes) {
      for (const outcome of outcomes) await tx.sql`insert into outcomes (outcome) values (${tx.sql.json(outcome)})`;
      await whileRecording(tx);
    },
  });
  let stopped: Promise<void> | undefined;
  const stop = () => (stopped ??= lanes.stop().then(member.leave).then(runtime.close));
  workers.push({ stop });
  return { stop, enqueue: lanes.enqueue };
}

const laneOf = (name, app = "app_a") => ({ name, kind: "send", app_id: app, target: `${app}/target` });
const entriesOf = (lane, ids) => ids.map((id) => ({ lane, item: { id } }));
const add = (entries) => transact(cluster.runtime, async (tx) => enqueue(tx, entries));
const numbered = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const finish = async ({ id }) => ({ outcome: { id } });
const recorded = async () =>
  (await cluster.sql`select outcome from outcomes order by position`).map((row) => row.outcome);
const recordedIds = async () => (await recorded()).map(({ id }) => id);

async function expectDrained() {
  const left = () => cluster.sql`select name from lanes union all select lane from lane_tails`;
  await expect.poll(left, PATIENTLY).toHaveLength(0);
}

async function blocksAnother({ sql }) {
  const waiting = await sql`select from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))`;
  return waiting.length > 0;
}

/** A handler whose calls each wait for the test to give their answer. */
function heldCalls() {
  const calls = createInbox();
  const act = (item, { head: { interrupted } }) =>
    new Promise((answer) => calls.add({ id: item.id, interrupted, answer }));
  return { ...calls, act };
}

describe("with several workers and writers", () => {
  /** The writes of a round run at once, while the workers are still busy with the rounds before. */
  function anyRounds(traits) {
    const write = fc.record({
      items: fc.array(fc.record({ lane: fc.nat(LANES - 1), ...traits }), { minLength: 1, maxLength: 4 }),
      wakeUps: fc.constantFrom(1, 1, 0, 2),
      openMs: fc.constantFrom(0, 0, 5, 20),
      rollsBack: fc.constantFrom(false, false, false, false, true),
    });
    return fc.array(fc.array(write, { minLength: 1, maxLength: 4 }), { minLength: 2, maxLength: 6 });
  }

  /** Plays the rounds until every lane is gone, and gives the committed items in the order they were queued. */
  async function play(rounds) {
    await cluster.sql`delete from outcomes`;
    const queued = [];
    let serial = 0;
    const write = ({ items, wakeUps, openMs, rollsBack }) =>
      transact(cluster.runtime, async (tx) => {
        const entries = items.map((item) => ({
          lane: laneOf(`lane ${item.lane}`, `app_${item.lane % 2}`),
          item: { ...item, id: serial++ },
        }));
        const afterCommit = (announce) => {
          for (let sent = 0; sent < wakeUps; sent++) tx.afterCommit(announce);
        };
        enqueue({ ...tx, afterCommit }, entries);
        await tx.sql`select pg_sleep(${openMs / 1000})`;
        if (rollsBack) throw ROLLBACK;
        queued.push(...entries.map(({ item }) => item));
      }).catch((error) => expect(error).toBe(ROLLBACK));
    for (const round of rounds) await Promise.all(round.map(write));
    await expectDrained();
    return queued;
  }

  const byLane = (items) =>
    Array.from({ length: LANES }, (_, n) => items.filter(({ lane }) => lane === n).map(({ id }) => id));
  const startThree = (act) => Promise.all([1, 2, 3].map(() => startWorker(act, { timing: { sweepMs: 25 } })));

  test("a lane's items are handled in order, one at a time, and recorded once", async () => {
    let calls = [];
    const busy = new Set();
    const faults = [];
    await startThree(async (item, { head }) => {
      if (busy.has(item.lane)) faults.push(`${item.id} overlapped another item`);
      if (head.interrupted) faults.push(`${item.id} was marked as interrupted`);
      busy.add(item.lane);
      calls.push(item);
      await cluster.sql`select pg_sleep(${item.takesMs / 1000})`;
      busy.delete(item.lane);
      const attempts = calls.filter(({ id }) => id === item.id).length;
      return attempts > item.retries ? { outcome: item } : { retryAt: Date.now() + item.takesMs };
    });

    const rounds = anyRounds({ retries: fc.constantFrom(0, 0, 0, 1, 2), takesMs: fc.constantFrom(0, 0, 3, 10) });
    const property = fc.asyncProperty(rounds, async (rounds) => {
      calls = [];
      const queued = await play(rounds);
      expect(faults).toEqual([]);
      expect(byLane(calls)).toEqual(byLane(queued.flatMap((item) => Array(item.retries + 1).fill(item))));
      expect(byLane(await recorded())).toEqual(byLane(queued));
    });
    await fc.assert(property, RUNS);
  });

  test("when lanes are taken from workers in mid-call, no item is started afresh twice", async () => {
    let calls = createInbox();
    await startThree(async (item, { head: { lane, token, interrupted } }) => {
      calls.add({ ...item, interrupted });
      if (item.stalls && !interrupted) {
        // To everyone else, this is how the lane of a dead worker looks.
        await cluster.sql`update lanes set owner = 'wrk_gone' where name = ${lane.name} and token = ${token}`;
        await calls.until((all) => all.some((call) => call.id === item.id && call.interrupted));
      }
      return { outcome: { ...item, interrupted } };
    });

    const property = fc.asyncProperty(anyRounds({ stalls: fc.constantFrom(false, false, true) }), async (rounds) => {
      calls = createInbox();
      const queued = await play(rounds);
      const outcomes = await recorded();
      expect(byLane(calls.all.filter(({ interrupted }) => !interrupted))).toEqual(byLane(queued));
      expect(byLane(outcomes)).toEqual(byLane(queued));
      expect(outcomes.filter(({ stalls, interrupted }) => stalls !== interrupted)).toEqual([]);
    });
    await fc.assert(property, { ...RUNS, numRuns: 10 });
  });
});

describe("work that arrives just as its lane is ending is picked up without a sweep", () => {
  const lane = laneOf("ending");

  test("if its writer reaches the lane first", async () => {
    const calls = heldCalls();
    await startWorker((item, context) => (item.id === "last" ? calls.act(item, context) : finish(item)));
    await add(entriesOf(lane, ["last"]));
    const call = await calls.next();
    await transact(cluster.runtime, async (tx) => {
      enqueue(tx, entriesOf(lane, ["late"]));
      await tx.sql`select`;
      call.answer(finish(call));
      await vi.waitUntil(async () => (await blocksAnother(tx)) || (await recorded()).length > 0, PATIENTLY);
    });
    await expectDrained();
    expect(await recordedIds()).toEqual(["last", "late"]);
  });

  test("if its worker reaches the lane first", async () => {
    let adding: Promise<void> | undefined;
    await startWorker(finish, {
      async whileRecording(tx) {
        if (adding) return;
        adding = add(entriesOf(lane, ["late"]));
        await vi.waitUntil(() => blocksAnother(tx), PATIENTLY);
      },
    });
    await add(entriesOf(lane, ["last"]));
    await expect.poll(recordedIds, PATIENTLY).toEqual(["last", "late"]);
    await expectDrained();
  });
});

describe("a worker that adds items itself", () => {
  const withJobs = (entries) => entries.map((entry) => ({ ...entry, job: { ...entry.item, loaded: false } }));
  const addAs = (worker, entries, finishing = async () => {}) =>
    transact(cluster.runtime, async (tx) => {
      worker.enqueue(tx, withJobs(entries));
      await finishing(tx);
    });

  test("loads only what has waited, and keeps to its slots and to each lane's order", async () => {
    const calls = createInbox();
    const worker = await startWorker((job) => new Promise((answer) => calls.add({ job, answer })), {
      slots: { total: 1 },
    });
    const stopped = vi.spyOn(Date, "now").mockReturnValue(Date.now());
    await addAs(worker, [...entriesOf(laneOf("a"), ["A1", "A2"]), ...entriesOf(laneOf("b"), ["B1"])]);
    const first = await calls.next().finally(() => stopped.mockRestore());
    await addAs(worker, entriesOf(laneOf("a"), ["A3"]));
    expect(calls.all).toHaveLength(1);

    first.answer({ outcome: first.job });
    for (let left = 3; left > 0; left--) await calls.next().then(({ job, answer }) => answer({ outcome: job }));
    await expectDrained();
    expect(await recorded()).toEqual(["A1", "A2", "A3", "B1"].map((id) => ({ id, loaded: id !== "A1" })));
  });

  test("does nothing for a transaction that failed, and has its slot back", async () => {
    const worker = await startWorker(finish, { slots: { total: 1 } });
    const failing = addAs(worker, entriesOf(laneOf("a"), ["rolled back"]), () => Promise.reject(ROLLBACK));
    await expect(failing).rejects.toBe(ROLLBACK);
    await addAs(worker, entriesOf(laneOf("b"), ["kept"]));
    await expectDrained();
    expect(await recordedIds()).toEqual(["kept"]);
  });

  test("still handles them, unmarked, if the transaction committed and only its answer was lost", async () => {
    const act = async ({ id }, { head: { interrupted } }) => ({ outcome: { id, interrupted } });
    const worker = await startWorker(act, { timing: { sweepMs: 25 } });
    const unanswered = addAs(worker, entriesOf(laneOf("a"), ["A"]), async ({ sql }) => {
      await sql`select`;
      await sql`commit`;
      throw ROLLBACK;
    });
    await expect(unanswered).rejects.toBe(ROLLBACK);
    await expect.poll(recorded, PATIENTLY).toEqual([{ id: "A", interrupted: false }]);
    await expectDrained();
  });
});

test("a dead worker's lane moves without a sweep, its head marked, and what that worker says later is ignored", async () => {
  const [frozenCalls, heirCalls] = [heldCalls(), heldCalls()];
  const frozen = await startWorker(frozenCalls.act, { timing: { heartbeatMs: NEVER_MS } });
  await add(entriesOf(laneOf("moved"), ["A", "B"]));
  const stale = await frozenCalls.next();
  expect(stale).toMatchObject({ id: "A", interrupted: false });

  await startWorker(heirCalls.act, { timing: { heartbeatMs: 25, leaseMs: 1000 } });
  const inherited = await heirCalls.next();
  expect(inherited).toMatchObject({ id: "A", interrupted: true });
  stale.answer({ outcome: { id: "A, by the dead" } });
  await frozen.stop();
  expect(await recorded()).toEqual([]);

  inherited.answer(finish(inherited));
  const following = await heirCalls.next();
  expect(following).toMatchObject({ id: "B", interrupted: false });
  following.answer(finish(following));
  await expectDrained();
  expect(await recordedIds()).toEqual(["A", "B"]);
});

test("a worker that stops finishes its call and hands the rest over unmarked, without a sweep", async () => {
  const calls = heldCalls();
  const leaving = await startWorker(calls.act);
  await add(entriesOf(laneOf("handed over"), ["A", "B"]));
  const call = await calls.next();
  await startWorker(async ({ id }, { head: { interrupted } }) => ({ outcome: { id, interrupted } }));
  const stopped = leaving.stop();
  call.answer(finish(call));
  await stopped;
  await expectDrained();
  expect(await recorded()).toEqual([{ id: "A" }, { id: "B", interrupted: false }]);
});

test("a timer rings a postponed lane without a sweep, and new work does not bring it forward", async () => {
  const calls = heldCalls();
  const lane = laneOf("postponed");
  await startWorker(calls.act);
  await add(entriesOf(lane, ["A"]));
  const first = await calls.next();
  const retryAt = Date.now() + 400;
  first.answer({ retryAt });
  await add(entriesOf(lane, ["B"]));

  for (const id of ["A", "B"]) {
    const call = await calls.next();
    expect(call.id).toBe(id);
    expect(Date.now()).toBeGreaterThanOrEqual(retryAt);
    call.answer(finish(call));
  }
  await expectDrained();
});

describe("one app's backlog does not starve another", () => {
  const manyLanes = numbered("wide ", 40).flatMap((name) => entriesOf(laneOf(name), [name]));
  const other = entriesOf(laneOf("other", "app_b"), ["other"]);

  test("when its calls hang", async () => {
    const hanging = heldCalls();
    let hangs = true;
    const act = (item, context) => (hangs && item.id !== "other" ? hanging.act(item, context) : finish(item));
    await startWorker(act, { slots: { total: 3, perApp: 2, perTarget: () => 100 } });
    await add(manyLanes);
    await hanging.until((all) => all.length >= 2);
    await add(other);
    await expect.poll(recordedIds, PATIENTLY).toEqual(["other"]);
    expect(hanging.all).toHaveLength(2);

    hangs = false;
    for (const call of hanging.all) call.answer(finish(call));
    await expectDrained();
  });

  test.each([
    ["many lanes", manyLanes, 1],
    ["one long lane", entriesOf(laneOf("long"), numbered("long ", 40)), 16],
  ])("when it has %s and there is one slot", async (_, backlog, mostAhead) => {
    await add([...backlog, ...other]);
    await startWorker(finish, { slots: { total: 1 } });
    await expectDrained();
    const ids = await recordedIds();
    expect(ids).toHaveLength(41);
    expect(ids.slice(0, mostAhead + 1)).toContain("other");
  });
});
