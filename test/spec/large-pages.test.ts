import { eventsAfter, readHead } from "@switchboard/core/log/queries";
import { withoutPlan } from "@switchboard/core/messages/messages";
import { createPageRoom } from "@switchboard/core/paging/page-room";
import { APP_PAGES_BYTES, MIB } from "@switchboard/shared/contract/limits";
import { expect, test } from "vitest";
import { appendCopies } from "../support/bulk-events.ts";
import { useCluster } from "../support/cluster.ts";
import { hear } from "../support/deliveries.ts";
import { idsOf } from "../support/spec.ts";

const cluster = useCluster();
const LONGEST = "字".repeat(100_000);

test("a page of the longest events ends early, and paging either way gives each once", async () => {
  const { app, person } = await cluster.chat();
  const first = await hear(app, person, "Hi");
  await appendCopies(cluster, first, Array(7).fill(LONGEST));
  const page = async (query) => (await app.get(`/v1/events?limit=100&${query}`)).body;
  const one = await page(`after=${first.id}`);
  const two = await page(`after=${one.data.at(-1).id}`);
  const three = await page(`after=${two.data.at(-1).id}`);
  expect([one, two, three].map(({ data, has_more }) => [data.length, has_more])).toEqual([
    [3, true],
    [3, true],
    [1, false],
  ]);
  const back = await page(`before=${three.data[0].id}`);
  expect([idsOf(back.data), back.has_more]).toEqual([idsOf(two.data), true]);
});

test("an app's unread pages use up its own room, and no other app's", async () => {
  const { sql } = cluster;
  const room = createPageRoom();
  const unread = new AbortController();
  function read(app, bytes) {
    const list = { columns: sql`id`, bytes: sql`${bytes}::int`, signal: () => unread.signal };
    return room.read(sql, { app, page: sql`select 1 as id`, order: sql`id`, limit: 1 }, list);
  }
  for (const app of ["a", "b", "c"]) await read(app, APP_PAGES_BYTES);
  await expect(read("a", MIB)).rejects.toMatchObject({ refusal: { retry_after: 1 } });
  expect((await read("a", 1000)).data).toHaveLength(1);
  expect((await read("d", MIB)).data).toHaveLength(1);
  unread.abort();
  expect((await read("a", MIB)).data).toHaveLength(1);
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

test("long messages come whole and in order", async () => {
  const { app, conversation } = await cluster.liveChat();
  const path = `/v1/conversations/${conversation}/messages`;
  const send_at = new Date(cluster.clock.now() + 86_400_000).toISOString();
  const texts = ["1", "2", "3", "4", "5"].map((digit) => digit + LONGEST.slice(1));
  for (const content of texts) await app.post(path, { content, fallback: "auto", send_at });
  const { data, has_more } = (await app.get(`${path}?limit=5`)).body;
  const rest = (await app.get(`${path}?limit=2&after=${data.at(-1).id}`)).body.data;
  expect([data.length, has_more]).toEqual([3, true]);
  expect([...data, ...rest].map(({ content }) => content.text)).toEqual(texts.toReversed());
});

test("lists of messages leave out no column but the plan", async () => {
  const { sql } = cluster;
  const names = async (columns) => (await sql`select ${columns} from messages limit 0`).columns.map(({ name }) => name);
  expect(await names(withoutPlan(sql))).toEqual((await names(sql`*`)).filter((name) => name !== "plan"));
});
