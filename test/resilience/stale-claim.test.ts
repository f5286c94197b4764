import { expect, test, vi } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { createInbox } from "../support/inbox.ts";

const cluster = useCluster({ roles: ["poller", "api"] });

test("a gate that was taken for dead while it waited to pace a call does not make it", async () => {
  const gate = await cluster.start("gate");
  const { app, sender, person, conversation } = await cluster.liveChat();
  const stalled = createInbox();
  const { redis } = gate.runtime;
  const takeTokens = redis.takeTokens.bind(redis);
  const spy = vi.spyOn(redis, "takeTokens").mockImplementation(async (count, keys, args) => {
    if (keys[0].includes("drain:")) await new Promise((resume) => stalled.add({ resume }));
    return takeTokens(count, keys, args);
  });

  // Only a message that has had to wait is paced.
  await cluster.sql`update senders set paused_until = now() + interval '1 minute' where id = ${sender.id}`;
  await app.send(conversation, "Given up");
  cluster.clock.advance({ minutes: 2 });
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
