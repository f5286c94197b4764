import { isOutage } from "@switchboard/shared/postgres/database";
import { createRedis, untilConnected } from "@switchboard/shared/redis/redis";
import { expect, onTestFinished, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { startProxy } from "../support/proxy.ts";
import { echo, subscribe } from "../support/receiver.ts";
import { eventually, extraRole, refusal, textsOf } from "../support/spec.ts";

const LEASE_MS = 3000;
const cluster = useCluster({ roles: [], timing: { leaseMs: LEASE_MS, commandDeadlineMs: 1500 } });

/** Every role behind one proxy to a server, and a conversation with an echoing agent. */
async function behind(setting) {
  const proxy = await startProxy(cluster.env[setting]);
  for (const role of ["poller", "gate", "dispatcher", "api"]) {
    await extraRole(cluster, role, { [setting]: proxy.url, LOG_LEVEL: "silent" });
  }
  const chat = await cluster.chat();
  return { ...chat, proxy, hook: await subscribe(chat.app, echo) };
}

const readiness = async () => (await cluster.client().get("/readyz")).status;

test.each(["cut", "silence"])("with Redis away (%s), reads go on, sends get a 503, and all resumes", async (fault) => {
  const { app, person, conversation, proxy, hook } = await behind("REDIS_URL");
  const stream = await app.stream("type=message.received");
  proxy[fault]();

  const refused = app.send(conversation, "Refused");
  await person.say("Meanwhile");
  expect((await hook.next()).event.data.message.content.text).toBe("Meanwhile");
  expect(await stream.untilEvents(1)).toHaveLength(1);
  expect(await refused).toMatchObject(refusal(503, "api_error", { channel_code: "not_accepted" }));
  expect(await readiness()).toBe(503);

  await cluster.emptyRedis();
  proxy.mend();
  expect((await person.next()).text).toBe("Meanwhile");
  await eventually(async () => (await app.send(conversation, "Back")).status).toBe(202);
  expect((await person.next()).text).toBe("Back");
  expect(hook.all).toHaveLength(1);
  expect(textsOf(await person.received())).not.toContain("Refused");
});

test("with Postgres away, requests get a 503, outcomes are held, and nobody is taken for dead", async () => {
  const { app, person, conversation, proxy } = await behind("DATABASE_URL");
  const workers = async () => (await cluster.sql`select id from workers order by id`).map(({ id }) => id);
  const before = await workers();
  await cluster.fault({ user_id: person.id, method: "sendMessage", mode: "delay", seconds: 15 });
  const { body: inFlight } = await app.send(conversation, "In flight");
  await eventually(() => cluster.faultsLeft()).toBe(0);

  proxy.cut();
  await cluster.clearFaults();
  expect((await person.next()).text).toBe("In flight");
  await person.say("Meanwhile");
  expect(await app.get("/v1/app")).toMatchObject(refusal(503, "api_error"));
  expect((await app.send(conversation, "Refused")).status).toBe(503);
  expect(await readiness()).toBe(503);
  const overdue = () => cluster.sql`select from workers where seen_at < now() - ${LEASE_MS} * interval '1 ms'`;
  await eventually(overdue).toHaveLength(3);

  proxy.mend();
  await eventually(readiness).toBe(200);
  expect((await person.next()).text).toBe("Meanwhile");
  expect((await app.outcome(inFlight.id)).status).toBe("sent");
  expect(await workers()).toEqual(before);
  expect(textsOf(await person.received()).slice(1)).toEqual(["In flight", "Meanwhile"]);
});

test("commands and wake-ups that are trimmed away unread cost a 503 and a sweep, not the work", async () => {
  const { app, person, conversation } = await behind("REDIS_URL");
  const { redis, redisKey } = cluster.runtime;
  await Promise.all([cluster.stopRole("gate"), cluster.stopRole("dispatcher")]);
  await person.say("Still answered");
  const refused = app.send(conversation, "Trimmed");
  for (const stream of ["lanes:webhook", "commands"]) {
    await eventually(() => redis.xlen(redisKey(stream))).toBeGreaterThan(0);
  }
  await app.nextEvent("message.received");
  for (const stream of ["lanes:webhook", "commands"]) await redis.xtrim(redisKey(stream), "MAXLEN", 0);
  expect((await refused).status).toBe(503);
  await Promise.all([extraRole(cluster, "gate"), extraRole(cluster, "dispatcher")]);
  expect((await person.next()).text).toBe("Still answered");
});

test("each way in which Redis's client fails while the server is away counts as an outage, and a bad command does not", async () => {
  const proxy = await startProxy(cluster.env.REDIS_URL);
  async function failure(fail, options = {}) {
    proxy.mend();
    const redis = createRedis(proxy.url, () => {}, options);
    onTestFinished(() => redis.disconnect());
    await untilConnected(redis);
    return fail(redis).catch((error) => error);
  }
  const whileWaiting = (fault) => (redis) => {
    const waiting = redis.blpop(`${cluster.env.REDIS_PREFIX}:nothing`, 0);
    fault(redis);
    return waiting;
  };
  const lost = [
    await failure(whileWaiting(proxy.cut)),
    await failure((redis) => whileWaiting(proxy.cut)(redis).catch(() => redis.ping())),
    await failure(whileWaiting(proxy.silence), { commandTimeout: 300 }),
    await failure(whileWaiting(proxy.silence), { socketTimeout: 300 }),
    await failure(whileWaiting((redis) => redis.disconnect())),
  ];
  expect(lost.filter((error) => !isOutage(error))).toEqual([]);
  const refused = await failure((redis) => redis.call("NONSENSE"));
  expect([refused.name, isOutage(refused)]).toEqual(["ReplyError", false]);
});
