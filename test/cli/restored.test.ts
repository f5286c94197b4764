import { enqueue } from "@switchboard/core/lanes/enqueue";
import { inboundLane, sendLane } from "@switchboard/core/lanes/names";
import { PULSE } from "@switchboard/shared/runtime/pulse";
import { transact } from "@switchboard/shared/runtime/transaction";
import { afterEach, describe, expect, onTestFinished, test } from "vitest";
import { copyRows, dumpAndRestore } from "../support/backup.ts";
import { useCluster } from "../support/cluster.ts";
import { spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { echo, subscribe } from "../support/receiver.ts";
import { turnsOf } from "../support/turns.ts";
import { awkwardFolder, refusal, sharedServers } from "./helpers.ts";

afterEach(stopProcesses);

async function restored(env, ...args) {
  const { code, stdout, stderr } = await spawnSwitchboard(["restored", "--json", ...args], { env }).exited;
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return JSON.parse(stdout);
}

/** Sends that are accepted and then wait, until `resume`. */
async function queueSends(cluster, { app, sender, conversation }, bodies) {
  await cluster.sql`update senders set paused_until = now() + interval '1 minute' where id = ${sender.id}`;
  const ids = [];
  for (const body of bodies) ids.push((await app.post(`/v1/conversations/${conversation}/messages`, body)).body.id);
  return { ids, resume: () => cluster.clock.advance({ minutes: 2 }) };
}

async function startOn(cluster, { DATABASE_URL }) {
  for (const role of ["gate", "dispatcher", "poller", "api"]) await cluster.start(role, { DATABASE_URL });
  onTestFinished(() => cluster.stopRole());
}

describe("a backup that the service ran on from", () => {
  const cluster = useCluster();

  test("is refused until `restored` has run, and then sends nothing again", async () => {
    const chat = await cluster.liveChat();
    const { app, owner, sender, person, conversation } = chat;
    const answer = (event) => (event.type === "message.received" ? echo(event) : undefined);
    const hook = await subscribe(app, answer, { events: ["message.received", "message.failed"] });
    await cluster.stopRole("dispatcher");
    const turn = await turnsOf(app).next();
    await person.say("Asked");
    const asked = await app.nextEvent("message.received", ({ data }) => data.message.content.text === "Asked");
    const queued = await queueSends(cluster, chat, [{ content: "One" }, { content: "Two", on_unknown: "resend" }]);
    const env = { ...cluster.env, DATABASE_URL: (await sharedServers()).DATABASE_URL };
    await dumpAndRestore(cluster.env.DATABASE_URL, env.DATABASE_URL, await awkwardFolder());

    queued.resume();
    await cluster.start("dispatcher");
    expect(await person.nextTexts(3)).toEqual(["One", "Two", "Asked"]);
    await hook.next();
    const lostCursor = await app.lastEventId();
    await cluster.stopRole();

    expect(await refusal(["serve", "gate"], { env })).toMatch(/restored from a backup.*`switchboard restored`/);
    const { redis, redisKey } = cluster.runtime;
    const neighbour = `${env.REDIS_PREFIX}-other:key`;
    await redis.multi().set(redisKey("later"), 1).set(neighbour, 1, "EX", 60).exec();
    expect(await restored(env)).toMatchObject({ messages: 2, deliveries: 1, inbound: 0, other_sends: 0, turns: 1 });
    expect(await redis.mget(redisKey("later"), neighbour)).toEqual([null, "1"]);
    const named = new URL(env.DATABASE_URL);
    named.searchParams.set("application_name", "mine");
    const gate = spawnSwitchboard(["serve", "gate"], { env: { ...env, DATABASE_URL: named.href, LOG_LEVEL: "info" } });
    await gate.waitFor(/ready/);
    expect(await refusal(["restored"], { env })).toMatch(/stop every role/);
    await gate.stop();

    await startOn(cluster, env);
    expect(await turnsOf(app).claim()).toEqual([]);
    expect((await turnsOf(app).answer(turn, { reply: "Again" })).status).toBe(409);
    for (const id of queued.ids) {
      const error = { channel_code: "delivery_unknown", conversation, sender: sender.id };
      expect((await hook.next()).event).toMatchObject({ app: owner.id, data: { message: { id, error } } });
      expect((await app.get(`/v1/messages/${id}`)).body).toMatchObject({ status: "failed", error });
    }
    await person.say("New");
    expect((await person.next()).text).toBe("New");
    expect((await app.get(`/v1/events?after=${lostCursor}`)).status).toBe(400);

    const [delivery] = (await app.get(`/v1/webhook_deliveries?event=${asked.id}`)).body.data;
    expect(delivery.status).toBe("failed");
    await app.post(`/v1/webhook_deliveries/${delivery.id}/retry`, {});
    expect((await person.next()).text).toBe("Asked");
  });
});

describe("a planned move", () => {
  const cluster = useCluster();

  test("keeps the waiting work", async () => {
    const chat = await cluster.liveChat();
    const queued = await queueSends(cluster, chat, [{ content: "Waited" }]);
    await cluster.stopRole();
    const env = { ...cluster.env, DATABASE_URL: (await sharedServers()).DATABASE_URL };
    await copyRows(cluster.env.DATABASE_URL, env.DATABASE_URL);

    expect(await refusal(["serve", "poller"], { env })).toContain("--moved");
    await restored(env, "--moved");
    await spawnSwitchboard(["serve", "gate"], { env: { ...env, LOG_LEVEL: "info" } }).waitFor(/ready/);
    queued.resume();
    await startOn(cluster, env);
    expect((await chat.person.next()).text).toBe("Waited");
  });
});

describe("a physical copy, which nothing detects", () => {
  const cluster = useCluster({ roles: [] });

  test("is cleared all the same: inbound items, changes, notices and dead workers, past one batch", async () => {
    const { id } = await cluster.operatorApp();
    const inbound = { lane: inboundLane(id, "snd_1", "conv_1"), item: {} };
    const lane = sendLane(id, "snd_1", "conv_1");
    const others = [{ notice: {} }, { change: { message: "msg_1" } }].map((item) => ({ lane, item }));
    await transact(cluster.runtime, (tx) => enqueue(tx, [...Array(1500).fill(inbound), ...others]));
    await cluster.sql`insert into workers (id, role, seen_at, migration) values ('wrk_1', 'poller', now(), 999)`;

    expect(await refusal(["restored"], { env: cluster.env })).toMatch(/add --copy/);
    expect(await restored(cluster.env, "--copy")).toMatchObject({ messages: 0, inbound: 1500, other_sends: 2 });
    expect(
      await cluster.sql`select from lanes union all select from lane_tails union all select from workers`,
    ).toHaveLength(0);
  });
});

describe.each(["still knows", "has forgotten"])("a line's backup, when Redis %s how far it was read", (redis) => {
  const cluster = useCluster();

  test("announces nothing twice", async () => {
    const { app, person } = await cluster.lineChat();
    const env = { ...cluster.env, DATABASE_URL: (await sharedServers()).DATABASE_URL };
    await dumpAndRestore(cluster.env.DATABASE_URL, env.DATABASE_URL, await awkwardFolder());
    const hear = (text) => app.nextEvent("message.received", ({ data }) => data.message.content.text === text);
    await person.say("Announced");
    await hear("Announced");
    await cluster.stopRole();
    await person.say("While it was down");
    await cluster.runtime.redis.del(cluster.runtime.redisKey(PULSE));
    if (redis === "has forgotten") await cluster.emptyRedis();

    expect((await restored(env)).lines_skipping).toBe(redis === "has forgotten" ? 1 : 0);
    await startOn(cluster, env);
    await person.say("After");
    await hear("After");
    const texts = (await app.events("type=message.received")).map(({ data }) => data.message.content.text);
    expect(texts).toEqual(["Hello", ...(redis === "still knows" ? ["While it was down"] : []), "After"]);
  });
});
