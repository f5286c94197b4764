import { describe, expect, test } from "vitest";
import { useCluster } from "./support/cluster.ts";
import { echo, subscribe } from "./support/receiver.ts";
import { turnsOf } from "./support/turns.ts";

const PEOPLE = 400;
const BASES = [
  { basis: "empty tables", analyzed: false },
  { basis: "the statistics of small tables", analyzed: true },
];

/** Stops the roles, and gives the rows that each table has had inserted and read. */
async function countReads(cluster) {
  // A connection reports its counts when it closes.
  await cluster.stopRole();
  const others = () => cluster.sql`
  select from pg_stat_activity where datname = current_database() and application_name ~ '^switchboard (?!test)'`;
  await expect.poll(others).toHaveLength(0);

  return cluster.sql`
  select relname, n_tup_ins::int as inserted,
    (seq_tup_read + by_index)::int as read, by_index::int
  from pg_stat_user_tables t, lateral (select sum(idx_tup_read) as by_index from pg_stat_user_indexes where relid = t.relid) i`;
}

describe.each(BASES)("planned on $basis", ({ analyzed }) => {
  // Sweeps read every lane that is due, so they run no more often than in production.
  const cluster = useCluster({ timing: { sweepMs: 2000, heartbeatMs: 1000 } });

  test("statements do not walk whole indexes as the tables grow, nor do filters for what is rare", async () => {
    const { app, bot, sender } = await cluster.liveApp();
    await subscribe(app, echo);
    const people = Array.from({ length: PEOPLE }, () => cluster.person(bot.username));
    for (const text of ["first", "second"]) {
      for (let start = 0; start < PEOPLE; start += 10) {
        await Promise.all(people.slice(start, start + 10).map((person) => person.say(text).then(person.next)));
        if (analyzed && text === "first" && start === 0) await cluster.sql`vacuum analyze`;
      }
    }
    for (let start = 0; start < PEOPLE; start += 10) {
      await Promise.all(
        people.slice(start, start + 10).map(async (person) => {
          const send = { sender: sender.id, to: { address: String(person.id) }, content: "third" };
          await app.post("/v1/messages", send, { "idempotency-key": send.to.address });
          await person.next();
        }),
      );
    }
    await cluster.sql`analyze events, webhook_deliveries`;
    const { body: unused } = await app.post("/v1/webhook_endpoints", { url: "http://127.0.0.1:9" });
    const rare = [
      "events?type=message.failed&type=reaction.added",
      "webhook_deliveries?status=failed",
      `webhook_deliveries?webhook_endpoint=${unused.id}`,
    ];
    for (const list of rare) {
      for (let count = 0; count < 50; count++) expect((await app.get(`/v1/${list}`)).body.data).toEqual([]);
    }
    const tables = await countReads(cluster);
    expect(tables.find(({ relname }) => relname === "messages").inserted).toBe(5 * PEOPLE);
    expect(tables.filter(({ read }) => read > 50 * 2 * PEOPLE)).toEqual([]);
  });
});

describe.each(BASES)("turns that are planned on $basis", ({ analyzed }) => {
  const cluster = useCluster({ timing: { sweepMs: 2000, heartbeatMs: 1000 } });

  test("do not walk whole indexes as the tables grow", async () => {
    const { app, bot } = await cluster.liveApp();
    const turns = turnsOf(app);
    await turns.claim();
    const people = Array.from({ length: PEOPLE }, () => cluster.person(bot.username));
    for (const text of ["first", "second"]) {
      for (let start = 0; start < PEOPLE; start += 10) {
        const some = people.slice(start, start + 10);
        await Promise.all(some.map((person) => person.say(text)));
        for (let answered = 0; answered < some.length; ) {
          const claimed = await turns.claim({ wait: 20, limit: 10, history_of: "person" });
          await Promise.all(claimed.map((turn) => turns.answer(turn, { reply: text })));
          answered += claimed.length;
        }
        await Promise.all(some.map((person) => person.next()));
        if (analyzed && text === "first" && start === 0) await cluster.sql`vacuum analyze`;
      }
    }
    const tables = await countReads(cluster);
    expect(tables.find(({ relname }) => relname === "turns").inserted).toBe(2 * PEOPLE);
    // Showing a turn is planned each time, and rightly scans a table that has only a few pages.
    expect(tables.filter(({ by_index }) => by_index > 50 * 2 * PEOPLE)).toEqual([]);
  });
});

describe.each(BASES)("held turns and receipts on WhatsApp that are planned on $basis", ({ analyzed }) => {
  const cluster = useCluster({
    env: { WHATSAPP_ENABLED: "true", WHATSAPP_SENDS_PER_SECOND: "100000" },
    timing: { sweepMs: 2000, heartbeatMs: 1000 },
  });

  test("do not walk whole indexes as the tables grow", async () => {
    const { app, person } = await cluster.numberApp({ rate_limits: false });
    await subscribe(app, echo, { ack_timeout_seconds: 30 });
    const people = Array.from({ length: PEOPLE }, (_, nth) => person(`+${15551000000 + nth}`));
    for (const text of ["first", "second"]) {
      for (let start = 0; start < PEOPLE; start += 10) {
        await Promise.all(people.slice(start, start + 10).map((person) => person.say(text).then(person.next)));
        if (analyzed && text === "first" && start === 0) await cluster.sql`vacuum analyze`;
      }
    }
    const tables = await countReads(cluster);
    expect(tables.find(({ relname }) => relname === "receipts").inserted).toBeGreaterThanOrEqual(2 * PEOPLE);
    expect(tables.filter(({ by_index }) => by_index > 50 * 2 * PEOPLE)).toEqual([]);
  });
});

describe("a history that has outgrown the statistics", () => {
  const cluster = useCluster();

  test("is read once by an export, and not once for each page", async () => {
    const { app, contact, conversation } = await cluster.liveChat();
    const count = 20_000;
    await cluster.sql`alter table messages set (autovacuum_enabled = false)`;
    await cluster.sql`
      insert into messages (id, app_id, livemode, conversation_id, direction, status, content, created_at, updated_at)
      select left(id, 22) || lpad(n::text, 8, '0'), app_id, livemode, conversation_id, direction, status, content, created_at, updated_at
      from messages, generate_series(1, ${count}::int) n where conversation_id = ${conversation}`;
    expect((await app.get(`/v1/contacts/${contact}/export`)).body.messages).toHaveLength(count + 1);
    expect((await countReads(cluster)).find(({ relname }) => relname === "messages").read).toBeLessThan(5 * count);
  });
});

describe.each([
  { basis: "no statistics", analyzed: false },
  { basis: "the statistics of another app", analyzed: true },
])("a long log that is planned on $basis", ({ analyzed }) => {
  const cluster = useCluster();
  const count = 20_000;

  /** A chat with this many events, each of them delivered. */
  async function busyChat() {
    const { sql } = cluster;
    const chat = await cluster.liveChat();
    const { body: endpoint } = await chat.app.post("/v1/webhook_endpoints", { url: "http://127.0.0.1:9" });
    await sql`
      with copies as (
        insert into events (app_id, livemode, id, seq, type, conversation_id, body)
        select app_id, livemode, left(id, 22) || lpad(n::text, 8, '0'), seq, type, conversation_id, body
        from events, generate_series(1, ${count}::int) n
        where conversation_id = ${chat.conversation} and type = 'message.received' returning *)
      insert into webhook_deliveries (id, app_id, livemode, endpoint_id, event_id, status, created_at)
      select 'dlv_' || substr(id, 5), app_id, livemode, ${endpoint.id}, id, 'delivered', now() from copies`;
    return { ...chat, endpoint };
  }

  test("is not read whole for one page", async () => {
    for (const table of ["events", "webhook_deliveries"])
      await cluster.sql`alter table ${cluster.sql(table)} set (autovacuum_enabled = false)`;
    if (analyzed) await busyChat().then(() => cluster.sql`analyze`);
    const { app, conversation, endpoint } = await busyChat();
    const lists = [
      "events?type=message.received",
      `events?conversation=${conversation}`,
      `webhook_deliveries?webhook_endpoint=${endpoint.id}`,
      `webhook_deliveries?webhook_endpoint=${endpoint.id}&status=delivered`,
    ];
    for (const list of lists) expect((await app.get(`/v1/${list}&limit=100`)).body.data).toHaveLength(100);
    expect((await countReads(cluster)).filter(({ read }) => read > count / 2)).toEqual([]);
  });
});
