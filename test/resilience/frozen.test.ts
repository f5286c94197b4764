import postgres from "postgres";
import { afterEach, expect, onTestFinished, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { spawnNode, stopProcesses } from "../support/processes.ts";
import { startProxy } from "../support/proxy.ts";
import { echo, subscribe } from "../support/receiver.ts";
import { eventually, extraRole, textsOf, times } from "../support/spec.ts";

const cluster = useCluster({ roles: ["api", "gate", "dispatcher"], timing: { leaseMs: 2000, stallMs: 1000 } });
afterEach(stopProcesses);

test("bots spread over the pollers, and move when one joins, is cut off, returns or leaves", async () => {
  const first = await extraRole(cluster, "poller");
  const chats = await times(12, () => cluster.liveChat());
  const holders = async () => {
    const held = await cluster.sql`select count(*)::int from feeds f join workers w on w.id = f.owner group by owner`;
    // With the sandbox bot, there are 13.
    return held.reduce((sum, { count }) => sum + count, 0) === 13 ? held.length : 0;
  };
  const said = ["Hello"];
  async function everyoneSays(text) {
    said.push(text);
    await Promise.all(chats.map(({ person }) => person.say(text)));
    await Promise.all(
      chats.map(({ app }) => app.nextEvent("message.received", ({ data }) => data.message.content.text === text)),
    );
  }

  const proxy = await startProxy(cluster.env.DATABASE_URL);
  // Two newcomers, so that the chance of the hash giving one poller every bot is negligible.
  await times(2, () => extraRole(cluster, "poller", { DATABASE_URL: proxy.url, LOG_LEVEL: "silent" }));
  await eventually(holders).toBeGreaterThan(1);
  await everyoneSays("Spread");
  proxy.cut();
  await everyoneSays("Cut off");
  await eventually(holders).toBe(1);
  proxy.mend();
  await eventually(holders).toBeGreaterThan(1);
  await first.stop();
  await everyoneSays("Left");

  for (const { app } of chats) {
    expect(textsOf((await app.events("type=message.received")).map(({ data }) => data.message))).toEqual(said);
  }
});

test.each([
  ["between two statements", 'process.kill(process.pid, "SIGSTOP")'],
  [
    "after it has sent a statement's text, and before its values",
    `const { Socket } = await import("node:net");
const { write } = Socket.prototype;
Socket.prototype.write = function (...bytes) { write.apply(this, bytes); process.kill(process.pid, "SIGSTOP"); };
await tx.unsafe("select $1::json", [{}])`,
  ],
  [
    "while reading rows",
    "await tx`select repeat('x', 1000000) from generate_series(1, 1000)`.forEach(() => process.kill(process.pid, 'SIGSTOP'))",
  ],
])("a process that freezes %s does not keep its lock on a log", async (_, freeze) => {
  await extraRole(cluster, "poller");
  const { app, owner, person } = await cluster.liveChat();
  await subscribe(app, echo);
  const script = `
    import { openDatabase } from "@switchboard/shared/postgres/database";
    const sql = await openDatabase(process.env.DATABASE_URL, "poller");
    await sql.begin(async (tx) => {
      await tx\`select from log_heads where app_id = \${process.env.APP} for no key update\`;
      console.log("locked");
      ${freeze};
    });`;
  const env = { DATABASE_URL: cluster.env.DATABASE_URL, APP: owner.id };
  const frozen = spawnNode(["--import", "tsx", "--input-type=module", "-e", script], { env, cwd: process.cwd() });
  onTestFinished(() => frozen.stop("SIGKILL"));
  await frozen.waitFor(/locked/);

  await person.say("Through");
  expect((await person.next()).text).toBe("Through");
  await frozen.stop("SIGKILL");
});

test("a process that freezes halfway through a statement does not keep a lane from being claimed", async () => {
  const poller = await extraRole(cluster, "poller");
  const { app, owner, person, conversation } = await cluster.liveChat();
  // The poller stands in for the gate that holds the lane, so that its claim ends when the test says.
  await cluster.sql`
    insert into lanes (name, kind, app_id, target, due_at, owner, item)
    select ${conversation}, 'send', ${owner.id}, 'any', '2000-01-01', id, '{"message": "msg_gone"}'
    from workers where role = 'poller'`;
  await app.post(`/v1/conversations/${conversation}/messages`, { content: "Through" });
  const script = `
    import postgres from "postgres";
    const sql = postgres(process.env.DATABASE_URL, { connection: { application_name: "switchboard gate" } });
    await sql.begin(async (tx) => {
      await tx\`select from lanes where name = \${process.env.LANE} for no key update\`;
      await tx\`select repeat('x', 1000000) from generate_series(1, 1000)\`.forEach(() => {
        console.log("locked");
        process.kill(process.pid, "SIGSTOP");
      });
    });`;
  const env = { DATABASE_URL: cluster.env.DATABASE_URL, LANE: conversation };
  const frozen = spawnNode(["--input-type=module", "-e", script], { env, cwd: process.cwd() });
  onTestFinished(() => frozen.stop("SIGKILL"));
  await frozen.waitFor(/locked/);

  await poller.stop();
  expect((await person.next()).text).toBe("Through");
  await frozen.stop("SIGKILL");
});

test("only a session of Switchboard's own that stalls within a statement is ended", async () => {
  async function stall(name, { midway = true } = {}) {
    const sql = postgres(cluster.env.DATABASE_URL, { max: 1, connection: { application_name: name } });
    onTestFinished(() => sql.end({ timeout: 0 }));
    await sql`begin`;
    await sql`create temporary table waits (n integer)`;
    // Postgres waits for data that never comes.
    if (midway) (await sql`copy waits from stdin`.writable()).on("error", () => {});
  }
  await stall("an operator's psql");
  await stall("switchboard backup");
  await stall("switchboard cli", { midway: false });
  await stall("switchboard up");

  const open = () => cluster.sql`
    select application_name as name from pg_stat_activity
    where datname = current_database() and application_name ~ 'psql|backup|cli$| up$' order by 1`;
  await eventually(open).toEqual([
    { name: "an operator's psql" },
    { name: "switchboard backup" },
    { name: "switchboard cli" },
  ]);
});
