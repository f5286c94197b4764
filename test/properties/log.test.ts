import { newId } from "@switchboard/shared/contract/ids";
import { inScope } from "@switchboard/shared/postgres/scope";
import { openRuntime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { useCluster } from "../support/cluster.ts";

const SKEWS_MS = [0, 60_000, -60_000];
const APPS = 2;
const LOGS = APPS * 2;
// A run depends on how the servers interleave it, so a smaller case would prove little.
const RUNS = { seed: 1, numRuns: 15, endOnFailure: true };
const ROLLBACK = new Error("Rolled back on purpose");

const cluster = useCluster({ roles: ["api"], env: { STREAMS_PER_KEY: "1000" } });
const writers = [];

beforeAll(async () => {
  for (const skew of SKEWS_MS) {
    // Each loads the code anew, as a process would. Sharing one id generator would hide the skew.
    vi.resetModules();
    const { publish } = await import("@switchboard/core/webhooks/publish");
    const clock = { now: () => Date.now() + skew };
    writers.push({ publish, runtime: await openRuntime(cluster.runtime.config, { name: "writer", clock }) });
  }
});
afterAll(() => Promise.all(writers.map(({ runtime }) => runtime.close())));

const anyWrite = fc.record({
  writer: fc.nat(SKEWS_MS.length - 1),
  logs: fc.array(fc.nat(LOGS - 1), { minLength: 1, maxLength: 5 }),
  hold: fc.constantFrom("never", "before appending", "after appending"),
  rollsBack: fc.constantFrom(false, false, false, true),
  tail: fc.constantFrom("sent", "sent", "lost", "doubled", "late"),
});
/** The writes of a round begin in order and run at once. */
const anyRounds = fc.array(fc.array(anyWrite, { minLength: 2, maxLength: 5 }), { minLength: 2, maxLength: 5 });
const anySizes = fc.array(fc.integer({ min: 1, max: 8 }), { minLength: 1, maxLength: 5 });

async function newLogs() {
  const apps = await Promise.all(Array.from({ length: APPS }, () => cluster.operatorApp()));
  return apps.flatMap((app) => [
    { scope: { app_id: app.id, livemode: false }, client: app.test, committed: [] },
    { scope: { app_id: app.id, livemode: true }, client: app.live, committed: [] },
  ]);
}

// A reaction is the smallest event with room for a label.
const conversation = { id: newId("conv"), channel: "telegram", sender: newId("snd"), contact: newId("ct") };
const draft = ({ scope }, label) => ({
  scope,
  conversation,
  type: "reaction.added",
  data: { message: newId("msg"), emoji: label },
});
const labelOf = (event) => event.data.emoji;
const hasEnded = (events) => events.some((event) => labelOf(event) === "end");

/** One event in every log, of which Redis hears nothing. */
async function mark(logs, label) {
  const [{ runtime, publish }] = writers;
  const drafts = logs.map((log) => draft(log, label));
  for (const log of logs) log.committed.push(label);
  await transact(runtime, (tx) => publish({ ...tx, afterCommit() {} }, drafts));
}

async function blocksAnother({ sql }) {
  const waiting = await sql`select from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))`;
  return waiting.length > 0;
}

async function playRound(logs, writes, round) {
  const ended = writes.map(() => false);
  const late = [];

  async function play({ writer, hold, rollsBack, tail, logs: targets }, index, begun) {
    const { runtime, publish } = writers[writer];
    const entries = targets.map((target, place) => ({ log: logs[target], label: `${round}.${index}.${place}` }));
    const overtaken = () => ended.slice(index + 1).every(Boolean);
    const until = (holds) => vi.waitUntil(holds, { interval: 2, timeout: 10_000 });
    try {
      await transact(runtime, async (tx) => {
        begun();
        const afterCommit = (announce) => {
          if (tail === "late") tx.afterCommit(async () => late.unshift(announce));
          if (tail === "sent" || tail === "doubled") tx.afterCommit(announce);
          if (tail === "doubled") tx.afterCommit(announce);
        };
        if (hold === "before appending") await until(overtaken);
        publish(
          { ...tx, afterCommit },
          entries.map(({ log, label }) => draft(log, label)),
        );
        // Answered after the append, and so once the heads are locked.
        await tx.sql`select`;
        // Commits last, unless the others cannot pass.
        if (hold === "after appending") await until(() => overtaken() || blocksAnother(tx));
        if (rollsBack) throw ROLLBACK;
        for (const { log, label } of entries) log.committed.push(label);
      });
      return undefined;
    } catch (error) {
      return error === ROLLBACK ? undefined : error;
    } finally {
      ended[index] = true;
      begun();
    }
  }

  const playing = [];
  for (const [index, write] of writes.entries()) await new Promise((begun) => playing.push(play(write, index, begun)));
  expect((await Promise.all(playing)).filter(Boolean)).toEqual([]);
  for (const announce of late) await announce();
}

/** `read(client, after, size)` gives the next events, at most `size` of them. */
function seesEveryEventOnce(read) {
  return fc.asyncProperty(anyRounds, anySizes, async (rounds, sizes) => {
    const logs = await newLogs();
    await mark(logs, "start");

    async function follow({ client }, offset) {
      const seen = (await client.events()).slice(0, 1);
      for (let turn = offset; !hasEnded(seen); turn++) {
        seen.push(...(await read(client, seen.at(-1).id, sizes[turn % sizes.length])));
      }
      return seen;
    }
    async function write() {
      for (const [round, writes] of rounds.entries()) await playRound(logs, writes, round);
      await mark(logs, "end");
      // Checked before the readers end: in a log that is out of order, they might wait for ever.
      for (const { scope, committed } of logs) {
        const stored =
          await cluster.sql`select seq::int, body from events where ${inScope(cluster.sql, scope)} order by id`;
        expect(stored.map(({ seq }) => seq)).toEqual(committed.map((_, place) => place + 1));
        expect(stored.map(({ body }) => labelOf(JSON.parse(body)))).toEqual(committed);
      }
    }
    // Two readers to a log, so that one joins while the other is ahead or behind.
    const reading = logs.flatMap((log) =>
      [0, 1].map(async (offset) => expect((await follow(log, offset)).map(labelOf)).toEqual(log.committed)),
    );
    await Promise.all([write(), ...reading]);
  });
}

test("polling with `after` sees every committed event once, in commit and id order", async () => {
  const poll = async (client, after, size) =>
    (await client.get(`/v1/events?after=${after}&limit=${size}&wait=20`)).body.data;
  await fc.assert(seesEveryEventOnce(poll), RUNS);
});

test("a stream that keeps reconnecting with `after` sees every committed event once, in commit and id order", async () => {
  async function listen(client, after, size) {
    const stream = await client.stream(`after=${after}`);
    await stream.frames.until(() => stream.events().length >= size || hasEnded(stream.events()));
    stream.socket.terminate();
    return stream.events().slice(0, size);
  }
  await fc.assert(seesEveryEventOnce(listen), RUNS);
});

test.each([
  ["is ahead of the clock and random after its time, as release 0.1.0 made them", "evt_7AAAAAAAAAZZZZZZZZZZZZZZZZ"],
  ["ends a run of the highest digit", "evt_7AAAAAAZZZZZZZZZZZZZZZZZZZ"],
])("ids go on rising from a last one that %s", async (_, last) => {
  const [log] = await newLogs();
  await cluster.sql`update log_heads set last_id = ${last} where ${inScope(cluster.sql, log.scope)}`;
  await mark([log], "first");
  await mark([log], "second");
  const { body } = await log.client.get(`/v1/events?after=${(await log.client.events())[0].id}`);
  const ids = [last, ...(await log.client.events()).map(({ id }) => id)];
  expect(body.data.map(labelOf)).toEqual(["second"]);
  expect(ids).toEqual([...new Set(ids)].sort());
  expect(ids).toHaveLength(3);
});

test("a batch too large for the Redis tail reaches an open stream whole", async () => {
  const [log] = await newLogs();
  const [{ runtime, publish }] = writers;
  const stream = await log.client.stream();
  const labels = Array.from({ length: 1200 }, (_, index) => `${index}\t\n${"x".repeat(100)}`);
  const drafts = labels.map((label) => draft(log, label));
  await transact(runtime, (tx) => publish(tx, drafts));
  expect((await stream.untilEvents(labels.length)).map(labelOf)).toEqual(labels);
});
