import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { age } from "./helpers.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });

test("receipts and unread webhooks are kept for the period of retention, and no longer", async () => {
  const { app, person, conversation } = await cluster.numberChat();
  await app.send(conversation, "Hi");
  await app.nextEvent("message.delivered");
  await cluster.stopRole("poller");
  await person.say("Is anyone there?");
  const kept = () =>
    Promise.all(
      ["receipts", "pushed_updates"].map(async (it) => (await cluster.sql`select from ${cluster.sql(it)}`).length > 0),
    );
  await expect.poll(kept).toEqual([true, true]);

  await age(cluster, 89);
  expect(await kept()).toEqual([true, true]);
  await age(cluster, 1);
  expect(await kept()).toEqual([false, false]);
});
