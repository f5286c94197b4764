import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { extraRole } from "../support/spec.ts";

const cluster = useCluster({ roles: ["api", "poller"] });

test("a message that never expires is sent by way of a Postgres where that day is in the year 10000", async () => {
  const url = new URL(cluster.env.DATABASE_URL);
  url.searchParams.set("TimeZone", "Asia/Tokyo");
  await extraRole(cluster, "gate", { DATABASE_URL: url.href });
  const { app, person, conversation } = await cluster.liveChat();
  const [hello] = (await app.get(`/v1/conversations/${conversation}/messages`)).body.data;
  // The gate reads a reply back from Postgres before it sends it.
  await app.send(conversation, "No hurry", { reply_to: hello.id, expires_at: "9999-12-31T23:59:59Z" });
  expect((await person.next()).text).toBe("No hurry");
});
