import { dropWakeUps } from "@switchboard/core/lanes/enqueue";
import { expect, test, vi } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { startReceiver, subscribe } from "../support/receiver.ts";
import { eventually, extraRole, placesHolding } from "../support/spec.ts";

const cluster = useCluster({ roles: ["poller", "gate", "api"] });
const textOf = ({ event }) => event.data.message.content.text;
const laneOf = ({ endpoint }) => cluster.sql`select owner, token from lanes where target = ${endpoint.id}`;
const wakeUps = () => cluster.runtime.redis.xrange(cluster.runtime.redisKey("lanes:webhook"), "-", "+");

/** A message whose wake-up waits in Redis, since no dispatcher runs. Gives the time at which its event was read. */
async function waitingWakeUp(text, answer = undefined) {
  const chat = await cluster.liveChat();
  const hook = await subscribe(chat.app, answer);
  await chat.person.say(text);
  await eventually(async () => JSON.stringify(await wakeUps())).toContain(text);
  const [{ first }] = JSON.parse((await wakeUps()).at(-1)[1][1]);
  return { ...chat, hook, at: first.at };
}

async function startDispatcherAt(time, hook) {
  const stopped = vi.spyOn(Date, "now").mockReturnValue(time);
  try {
    await extraRole(cluster, "dispatcher");
    return await hook.next();
  } finally {
    stopped.mockRestore();
  }
}

test("a fresh wake-up is posted while Postgres cannot give the delivery, and a slow call is then claimed", async () => {
  let answer = () => {};
  const { hook, at, person } = await waitingWakeUp("Carried", () => new Promise((resolve) => (answer = resolve)));
  const [{ token }] = await laneOf(hook);
  await cluster.sql.begin(async (sql) => {
    await sql`lock table webhook_deliveries`;
    expect(textOf(await startDispatcherAt(at, hook))).toBe("Carried");
  });
  await eventually(() => laneOf(hook)).toEqual([{ owner: expect.any(String), token }]);

  await person.say("Behind");
  answer();
  expect(textOf(await hook.next())).toBe("Behind");
  answer();
  await eventually(() => laneOf(hook)).toEqual([]);
  expect(hook.all).toHaveLength(2);
});

test("a wake-up that has waited is not trusted", async () => {
  const { hook, at, app } = await waitingWakeUp("Moved");
  const moved = await startReceiver();
  await app.patch(`/v1/webhook_endpoints/${hook.endpoint.id}`, { url: moved.url });
  expect(textOf(await startDispatcherAt(at + 100, moved))).toBe("Moved");
  expect(hook.all).toEqual([]);
});

test("a lane whose wake-up is lost is taken when its reservation ends, and not before", async () => {
  const { hook, person } = await waitingWakeUp("Lost");
  await cluster.sql`update lanes set reserved_until = 'infinity' where target = ${hook.endpoint.id}`;
  const other = await waitingWakeUp("Swept");
  await cluster.sql`update lanes set reserved_until = now() where target = ${other.hook.endpoint.id}`;
  await dropWakeUps(cluster.runtime, "webhook");
  await extraRole(cluster, "dispatcher");
  await other.hook.next();
  expect(await laneOf(hook)).toEqual([{ owner: null, token: expect.any(String) }]);

  await person.say("Behind");
  await cluster.sql`update lanes set reserved_until = now() where target = ${hook.endpoint.id}`;
  expect([await hook.next(), await hook.next()].map(textOf)).toEqual(["Lost", "Behind"]);
});

test("a wake-up holds no readable secret, and its words go when their person is erased", async () => {
  const { app, contact, hook } = await waitingWakeUp("Forget this");
  expect(await placesHolding(cluster, [hook.endpoint.secret])).toEqual([]);
  await app.delete(`/v1/contacts/${contact}`);
  await eventually(() => placesHolding(cluster, ["Forget this"])).toEqual([]);
});
