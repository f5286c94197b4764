import { transact, transactAssuming } from "@switchboard/shared/runtime/transaction";
import { beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { useCluster } from "../support/cluster.ts";

const cluster = useCluster({ roles: [] });

beforeAll(() =>
  cluster.sql`
    create table notes (position serial, text text primary key);
    create function add_note(words text) returns integer language plpgsql as $$ begin
      insert into notes (text) values (words);
      return (select count(*) from notes);
    end $$`.simple(),
);
beforeEach(() => cluster.sql`delete from notes`);

const note = ({ sql }, text) => sql`insert into notes (text) values (${text})`;
const notes = async ({ sql } = cluster) => (await sql`select text from notes order by position`).map((it) => it.text);

/** Runs a transaction, and tells how it ended and which of its hooks ran. */
async function attempt(work) {
  const hooks = [];
  const error = await transact(cluster.runtime, async (tx) => {
    tx.afterCommit(async () => hooks.push("commit"));
    tx.afterFailure(() => hooks.push("failure"));
    await work(tx);
  }).catch((error) => error);
  return { error, hooks };
}

test("writes that are not awaited keep their place among the statements that are", async () => {
  const ending = await attempt(async (tx) => {
    tx.send(note(tx, "first"));
    await note(tx, "second");
    tx.send(note(tx, "third"));
    expect(await notes(tx)).toEqual(["first", "second", "third"]);
    expect(await notes()).toEqual([]);
    tx.send(note(tx, "with the commit"));
  });
  expect(ending).toEqual({ error: undefined, hooks: ["commit"] });
  expect(await notes()).toEqual(["first", "second", "third", "with the commit"]);
});

test.each([
  ["a write that travels with the commit", async (tx) => tx.send(note(tx, "kept out"))],
  ["an awaited statement", async (tx) => await note(tx, "kept out")],
  [
    "a write that a read follows",
    async (tx) => {
      tx.send(note(tx, "kept out"));
      await notes(tx);
    },
  ],
])("the failure of %s fails the whole transaction, with its own error", async (_, repeat) => {
  const { error, hooks } = await attempt(async (tx) => {
    await note(tx, "kept out");
    await repeat(tx);
  });
  expect(error.code).toBe("23505");
  expect(hooks).toEqual(["failure"]);
  expect(await notes()).toEqual([]);
});

test.each([
  ["a statement whose error is swallowed", (tx) => note(tx, "kept out").catch(() => {})],
  ["a sent write that the driver cannot build", (tx) => void tx.send(tx.sql`select ${tx.sql.json({ big: 1n })}`)],
])("%s commits nothing", async (_, fail) => {
  const { hooks } = await attempt(async (tx) => {
    await note(tx, "kept out");
    await fail(tx);
  });
  expect([hooks, await notes()]).toEqual([["failure"], []]);
});

test("writes that were sent before the work throws are undone, and stay out of the next transaction", async () => {
  const thrown = new Error("Thrown on purpose");
  for (let round = 0; round < 20; round++) {
    const { error } = await attempt(async (tx) => {
      if (round % 2) await note(tx, "awaited");
      tx.send(note(tx, "unsent"));
      throw thrown;
    });
    expect(error).toBe(thrown);
    await attempt((tx) => note(tx, `next ${round}`));
  }
  expect(await notes()).toEqual(Array.from({ length: 20 }, (_, round) => `next ${round}`));
});

test("a statement that comes after the commit is refused", async () => {
  const ended = await transact(cluster.runtime, async (tx) => tx);
  expect(() => note(ended, "late")).toThrow("after its transaction had ended");
  expect(await notes()).toEqual([]);
});

test("a transaction whose connection dies does not go on outside it", async () => {
  const { error, hooks } = await attempt(async (tx) => {
    const [{ pid }] = await tx.sql`select pg_backend_pid() as pid`;
    await cluster.sql`select pg_terminate_backend(${pid})`;
    await vi.waitUntil(async () => (await cluster.sql`select from pg_stat_activity where pid = ${pid}`).length === 0);
    tx.send(note(tx, "orphan"));
  });
  expect(error).toBeInstanceOf(Error);
  expect(hooks).toEqual(["failure"]);
  await attempt((tx) => note(tx, "next"));
  expect(await notes()).toEqual(["next"]);
});

describe("calls of functions", () => {
  test("run in order, each seeing those before it, and give their results after the commit", async () => {
    const counts = await transact(cluster.runtime, async (tx) =>
      ["c", "a", "b"].map((text) => tx.write("add_note", text)),
    );
    expect(await Promise.all(counts.map((count) => count()))).toEqual([1, 2, 3]);
    expect(await notes()).toEqual(["c", "a", "b"]);
  });

  test("keep their place among statements, and commit nothing before the end", async () => {
    await attempt(async (tx) => {
      expect(await tx.write("add_note", "asked for")()).toBe(1);
      tx.write("add_note", "before a statement");
      await note(tx, "a statement");
      expect(await notes()).toEqual([]);
      tx.write("add_note", "with the commit");
    });
    expect(await notes()).toEqual(["asked for", "before a statement", "a statement", "with the commit"]);
  });

  test.each([
    ["one fails", (tx) => tx.write("add_note", "kept out")],
    ["the work throws", () => Promise.reject(new Error("Thrown on purpose"))],
  ])("commit nothing if %s", async (_, fail) => {
    const { hooks } = await attempt(async (tx) => {
      tx.write("add_note", "kept out");
      await fail(tx);
    });
    expect([hooks, await notes()]).toEqual([["failure"], []]);
  });

  test("are made again, once, after a wrong assumption", async () => {
    await transactAssuming(cluster.runtime, async (tx) => {
      tx.write("add_note", tx.assumes ? "first try" : "second try");
      tx.write("assume", !tx.assumes);
    });
    expect(await notes()).toEqual(["second try"]);
  });
});
