import { expect, test, vi } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { createInbox } from "../support/inbox.ts";

const cluster = useCluster({ roles: ["poller", "api"] });

test("a gate that was taken for dead while it waited to pace a call does not make it", async () => {
  const gate = await cluster.start("gate");
  const { app, person, conversation } = await cluster.liveChat();
  const stalled = createInbox();
  const { redis } = gate.runtime;
  const reserveCalls = redis.reserveCalls.bind(redis);
  const spy = vi.spyOn(redis, "reserveCalls").mockImplementation(async (...args) => {
    await new Promise((resume) => stalled.add({ resume }));
    return reserveCalls(...args);
  });

  await app.send(conversation, "Given up");
  const { resume } = await stalled.next();
  spy.mockRestore();
  await cluster.sql`update lanes set owner = null, token = null, interrupted = true where kind = 'send'`;
  await cluster.sql`delete from workers where role = 'gate'`;
  await expect.poll(() => cluster.sql`select from workers where role = 'gate'`).toHaveLength(1);
  await cluster.start("gate");
  const failed = await app.nextEvent("message.failed");
  expect(failed.data.message.error.channel_code).toBe("delivery_unknown");

  resume();
  await app.send(conversation, "Next");
  await app.nextEvent("message.sent");
  await gate.stop();
  expect((await person.received()).map(({ text }) => text)).toEqual(["Next"]);
});
