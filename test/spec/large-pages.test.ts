import { get } from "node:http";
import { expect, test } from "vitest";
import { eventsAfter, readHead } from "../../apps/api/src/events/queries.ts";
import { withoutPlan } from "../../packages/shared/src/store/messages.ts";
import { appendCopies } from "../support/bulk-events.ts";
import { useCluster } from "../support/cluster.ts";
import { hear } from "../support/deliveries.ts";
import { eventually } from "../support/spec.ts";

const cluster = useCluster();
const LONGEST = "字".repeat(100_000);

test("while one page of the longest events is unread, a second is refused and a small one is not", async () => {
  const { app, person } = await cluster.chat();
  const first = await hear(app, person, "Hi");
  await appendCopies(cluster, first, Array(100).fill(LONGEST));
  const path = `/v1/events?after=${first.id}&limit=`;
  const headers = { authorization: `Bearer ${app.key}` };
  const unread = await new Promise((resolve) => get(`${cluster.url}${path}100`, { headers }, resolve));
  expect(unread.statusCode).toBe(200);

  const refused = await app.get(`${path}100`);
  expect([refused.status, refused.body.error.retry_after]).toEqual([503, expect.any(Number)]);
  expect((await app.get(`${path}2`)).body.data).toHaveLength(2);
  unread.destroy();
  await eventually(async () => (await app.get(`${path}100`)).body.data?.length).toBe(100);
});

test("a replay reads long events a few at a time", async () => {
  const { app, owner, person } = await cluster.liveChat();
  const scope = { app_id: owner.id, livemode: true };
  const first = await hear(app, person, "Hi");
  const head = await readHead(cluster.sql, scope);
  await appendCopies(cluster, first, Array(10).fill(LONGEST));
  const batch = await eventsAfter(cluster.sql, scope, head);
  const rest = await eventsAfter(cluster.sql, scope, batch.events.at(-1));
  expect([batch.events.length, batch.isFull, rest.events.length, rest.isFull]).toEqual([7, true, 3, false]);
});

test("a large page of messages comes whole and in order", async () => {
  const { app, conversation } = await cluster.liveChat();
  const path = `/v1/conversations/${conversation}/messages`;
  const send_at = new Date(cluster.clock.now() + 86_400_000).toISOString();
  const texts = ["1", "2", "3", "4", "5"].map((digit) => digit + LONGEST.slice(1));
  for (const content of texts) await app.post(path, { content, fallback: "auto", send_at });
  const { data, has_more } = (await app.get(`${path}?limit=5`)).body;
  expect([data.map(({ content }) => content.text), has_more]).toEqual([texts.toReversed(), true]);
});

test("lists of messages leave out no column but the plan", async () => {
  const { sql } = cluster;
  const names = async (columns) => (await sql`select ${columns} from messages limit 0`).columns.map(({ name }) => name);
  expect(await names(withoutPlan(sql))).toEqual((await names(sql`*`)).filter((name) => name !== "plan"));
});
