import { createScraper } from "@switchboard/cli/running/scrape";
import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { subscribe } from "../support/receiver.ts";
import { eventually, freezeClock, pauseRole } from "../support/spec.ts";
import { parseSamples, scrape } from "./helpers.ts";

const cluster = useCluster({ env: { METRICS_PORT: "9090" }, timing: { commandDeadlineMs: 1000 } });

async function census() {
  await cluster.runtime.redis.del(cluster.runtime.redisKey("census"));
  return scrape(cluster.runtime);
}
const backlog = (what, stage, state) => `switchboard_backlog_${what}{stage="${stage}",state="${state}"}`;

test("work for a role that has no worker is due, and ages", async () => {
  const { app, person } = await cluster.chat();
  const receiver = await subscribe(app);
  const resume = await pauseRole(cluster, "dispatcher");
  for (const text of ["one", "two"]) await person.say(text);
  await eventually(census).toMatchObject({ [backlog("items", "webhook", "due")]: 2 });
  cluster.clock.advance({ minutes: 5 });

  const samples = await census();
  expect(samples).toMatchObject({ 'switchboard_workers{role="dispatcher"}': 0, 'switchboard_workers{role="gate"}': 1 });
  expect(samples[backlog("oldest_seconds", "webhook", "due")]).toBeCloseTo(300, -2);
  expect(samples[backlog("overdue_seconds", "webhook", "due")]).toBeCloseTo(300, -2);
  await resume();
  await receiver.until(() => receiver.all.length === 2);
  await eventually(census).toMatchObject({ [backlog("items", "webhook", "due")]: 0 });
});

test("a failing endpoint and a parked sender postpone their work", async () => {
  const { app, person, bot, conversation } = await cluster.liveChat();
  freezeClock(cluster);
  const { endpoint } = await subscribe(app, () => 500);
  await person.say("anyone?");
  await cluster.fault({ bot: bot.username, method: "sendMessage", mode: "fail", status: 401 });
  await app.post(`/v1/conversations/${conversation}/messages`, { content: "Parked" });
  await eventually(census).toMatchObject({
    [backlog("items", "webhook", "postponed")]: 1,
    [backlog("items", "webhook", "due")]: 0,
    [backlog("items", "send", "postponed")]: 1,
    [backlog("items", "send", "due")]: 0,
    'switchboard_senders{kind="dedicated",state="flagged"}': 1,
    'switchboard_senders{kind="shared",state="active"}': 1,
  });
  await app.delete(`/v1/webhook_endpoints/${endpoint.id}`);
});

test("lanes behind their own app's calls or their own endpoint's retries are capped, not due", async () => {
  const { sql } = cluster;
  await pauseRole(cluster, "dispatcher");
  await sql`insert into workers (id, role, seen_at, migration)
    values ('busy', 'dispatcher', now(), 999), ('dead', 'dispatcher', now() - interval '1 hour', 999)`;
  await sql`
    insert into lanes (name, kind, app_id, target, due_at, owner, item) values
      ('hanging', 'webhook', 'a', 'a1', '2000-01-01', 'busy', '{}'), ('behind hanging', 'webhook', 'a', 'a2', '2000-01-01', null, '{}'),
      ('failed', 'webhook', 'b', 'b1', '2100-01-01', null, '{}'), ('behind failed', 'webhook', 'b', 'b1', '2000-01-01', null, '{}'),
      ('orphan', 'webhook', 'c', 'c1', '2000-01-01', 'dead', '{}')`;
  const samples = await census();
  await sql`delete from lanes where app_id in ('a', 'b', 'c')`;
  await sql`delete from workers where id in ('busy', 'dead')`;
  const items = ["running", "postponed", "capped", "due"].map((state) => samples[backlog("items", "webhook", state)]);
  expect(items).toEqual([1, 1, 2, 1]);
});

test("commands that no gate takes are reported by their caller", async () => {
  const { app, conversation } = await cluster.chat();
  await cluster.stopRole("api");
  const { runtime } = await cluster.start("api");
  await pauseRole(cluster, "gate");
  const own = async () => parseSamples(await runtime.metrics.text());
  const answer = app.post(`/v1/conversations/${conversation}/messages`, { content: "Hello" });
  await eventually(own).toMatchObject({ switchboard_commands_waiting: 1 });
  expect((await answer).status).toBe(503);
  expect(await own()).toMatchObject({ switchboard_commands_waiting: 0, switchboard_commands_unanswered_total: 1 });
});

test("without Redis, a scrape says so and still counts the cluster", async () => {
  const redis = cluster.runtime.newRedis();
  redis.disconnect();
  expect(await scrape({ ...cluster.runtime, redis })).toMatchObject({
    'switchboard_server_up{server="redis"}': 0,
    'switchboard_server_up{server="postgres"}': 1,
    'switchboard_workers{role="poller"}': 1,
  });
});

test("while Postgres hangs, scrapes answer, leave the cluster out and share one query", async () => {
  let pings = 0;
  const never = new Promise(() => {});
  const sql = Object.assign(() => ++pings && never, { begin: () => never });
  const scraper = createScraper({ ...cluster.runtime, sql });
  const [text] = await Promise.all([scraper(), scraper()]);
  expect(text).toContain('switchboard_server_up{server="postgres"} 0');
  expect(text).not.toContain("switchboard_workers");
  expect(pings).toBe(1);
});
