import { readStats } from "@switchboard/core/reports/stats";
import { InboxRow, RecentEvents, Stats } from "@switchboard/shared/contract/admin";
import * as v from "valibot";
import { beforeAll, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { crowd } from "../support/crowd.ts";
import { ownerWithApp } from "../support/owner.ts";
import { subscribe } from "../support/receiver.ts";

const cluster = useCluster();

let busy: Awaited<ReturnType<typeof ownerWithApp>>;
let people: Awaited<ReturnType<typeof crowd>>;
beforeAll(async () => {
  busy = await ownerWithApp(cluster);
  people = await crowd(cluster, busy.id, 10_000, { days: 28 });
});

const read = async ({ person, path }, what, query = {}, mode = "test") =>
  (await person.get(`${path}/${mode}/${what}?${new URLSearchParams(query)}`)).body;
const idsOf = ({ data }) => data.map(({ conversation }) => conversation.id);
const conversationsOf = (some) => some.map(({ conversation }) => conversation);

test("the inbox pages by latest inbound message", async () => {
  const first = await read(busy, "inbox", { limit: 50 });
  const second = await read(busy, "inbox", { limit: 50, after: idsOf(first).at(-1) });
  expect([...idsOf(first), ...idsOf(second)]).toEqual(conversationsOf(people.slice(0, 100)));
  expect(v.parse(v.array(InboxRow), first.data)[0]).toMatchObject({
    contact: { display_name: people[0].name },
    message: { content: { text: people[0].answer } },
  });
  expect(await read(busy, "inbox", { after: people[9998].conversation })).toMatchObject({
    data: [{}],
    has_more: false,
  });
  expect(await read(busy, `inbox/${people[0].conversation}`)).toEqual(first.data[0]);

  await cluster.sql`update conversations set last_inbound_at = now() where id = ${people[9000].conversation}`;
  expect(idsOf(await read(busy, "inbox", { limit: 1 }))).toEqual([people[9000].conversation]);
  expect((await read(busy, "inbox", {}, "live")).data).toEqual([]);
  expect((await read(busy, "inbox", { after: people[0].conversation }, "live")).error.param).toBe("after");
});

test("search takes names, addresses and ids as people type them", async () => {
  const find = async (q, mode = "test") => idsOf(await read(busy, "inbox", { q, limit: 100 }, mode));
  expect((await find(" émile TANAKA ")).sort()).toEqual(
    conversationsOf(people.filter(({ name }) => name === "Émile Tanaka")).sort(),
  );
  const { conversation, recipient } = people[9876];
  for (const q of [
    "@Person_9876",
    conversation,
    `+${recipient.slice(0, 2)} (${recipient.slice(2, 5)}) ${recipient.slice(5)}`,
  ]) {
    expect(await find(q), q).toEqual([conversation]);
    expect(await find(q, "live"), q).toEqual([]);
  }
  for (const q of ["%", ".*", "(", "\\", "[zz", "***=", "\0"]) expect(await find(q), q).toEqual([]);
});

test.each(["1h", "24h", "7d", "30d"])("the stats for %s agree with what happened", async (range) => {
  const { buckets, bucket_seconds, totals } = v.parse(Stats, await read(busy, "stats", { range }));
  function expected(from, to) {
    const within = (time) => time >= from && time < to;
    const ended = (outcome) => people.filter((it) => it.outcome === outcome && within(it.at + it.replyMs));
    return {
      received: people.filter(({ at }) => within(at)).length,
      sent: ended("sent").length,
      failed: ended("failed").length,
    };
  }
  const starts = buckets.map(({ at }) => Date.parse(at));
  expect(buckets).toMatchObject(starts.map((at) => expected(at, at + bucket_seconds * 1000)));
  expect(totals).toMatchObject(expected(starts[0], Number.POSITIVE_INFINITY));
  const waits = people
    .filter(({ at, outcome }) => outcome === "sent" && at >= starts[0])
    .map(({ replyMs }) => replyMs)
    .sort((a, b) => a - b);
  expect([totals.reply_p50_ms, totals.reply_p95_ms]).toEqual(
    [0.5, 0.95].map((share) => waits[Math.ceil(share * waits.length) - 1]),
  );
});

test("stats that would read too much say where they begin", async () => {
  const scope = { app_id: busy.id, livemode: false };
  const { totals, counted_from } = await readStats(cluster.sql, scope, "30d", cluster.clock.now(), 1000);
  expect(totals.received + totals.sent + totals.failed).toBe(1000);
  expect(totals.received).toBe(people.filter(({ at }) => at >= Date.parse(counted_from)).length);
  expect((await read(busy, "stats", { range: "1y" })).error.param).toBe("range");
});

test("recent events come newest first, and the log goes on from their head", async () => {
  const { data, head } = v.parse(RecentEvents, await read(busy, "recent-events"));
  expect(data[0].id).toBe(head);
  expect((await read(busy, "recent-events", { before: data[4].id, limit: 1 })).data[0].id).toBe(data[5].id);
  expect(idsOf(await read(busy, "recent-events", { type: "message.failed", limit: 2 }))).toEqual(
    conversationsOf([people[13], people[33]]),
  );
  expect(await read(busy, "recent-events", {}, "live")).toEqual({ data: [], has_more: false });

  const next = read(busy, "v1/events", { after: head, wait: 20 });
  await cluster.person().say(`join ${busy.test.joinCode}`);
  expect((await next).data[0].type).toBe("conversation.started");
});

test("the checklist ticks itself, and the stats count a failing webhook", async () => {
  const owner = await ownerWithApp(cluster);
  const ticked = async (mode = "test") =>
    Object.entries(await read(owner, "checklist", {}, mode)).flatMap(([step, done]) => (done ? step : []));
  await subscribe(owner.test, () => 500);
  expect(await ticked()).toEqual(["key"]);
  const { person, conversation } = await cluster.join(owner.test);
  expect(await ticked()).toEqual(["key", "joined"]);
  await person.say("Hello");
  await owner.test.nextEvent("message.received");
  expect(await ticked()).toEqual(["key", "joined", "first_message"]);
  await owner.test.outcome((await owner.test.send(conversation, "Hi")).body.id);
  expect(await ticked()).toEqual(["key", "joined", "first_message", "first_reply"]);
  await expect
    .poll(async () => (await read(owner, "stats")).totals)
    .toMatchObject({ received: 1, sent: 1, webhook_failures: expect.toSatisfy((count) => count > 0) });

  await cluster.liveApp(owner);
  await owner.person.delete(`${owner.path}/live/keys/${owner.live.keyId}`);
  expect(await ticked("live")).toEqual(["joined"]);
});
