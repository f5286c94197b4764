// Single queries on tables that have grown since they were analysed. `query-plans.test.ts` counts whole workloads.
import { readLoops } from "@switchboard/core/inbound/loops";
import { readMenus } from "@switchboard/core/inbound/menus";
import { readPlaces } from "@switchboard/core/inbound/places";
import { readPushed } from "@switchboard/core/senders/pushed";
import { readDeliveryPage } from "@switchboard/core/webhooks/deliveries";
import { callFunction } from "@switchboard/shared/postgres/functions";
import { beforeAll, expect, test } from "vitest";
import { useCluster } from "./support/cluster.ts";
import { turnsOf } from "./support/turns.ts";

const GROWTH = 20_000;
const cluster = useCluster();
let [chat, scope] = [];

const addMessages = (sql, prefix, count, conversation) => sql`
  insert into messages (id, app_id, livemode, conversation_id, direction, status, content, created_at, updated_at)
  select ${prefix} || lpad(n::text, 24, '0'), app_id, livemode, coalesce(${conversation}::text, 'conv_' || n % 500),
    case when n % 2 = 0 then 'in' else 'out' end, case when n % 2 = 0 then 'received' else 'sent' end, content, created_at, updated_at
  from (select * from messages limit 1) m, generate_series(1, ${count}::int) n`;

// The statistics are those of a developer's first, long chat.
beforeAll(async () => {
  chat = await cluster.liveChat();
  scope = { app_id: chat.owner.id, livemode: true };
  await turnsOf(chat.app).claim();
  await cluster.stopRole();
  await addMessages(cluster.sql, "msg_00", 2000, chat.conversation);
  await cluster.sql`vacuum analyze`;
});

/** How many rows of a table `query` reads after `grow`. It has run once before, so a function has its plan. */
async function rowsRead(table, grow, query) {
  const sql = await cluster.sql.reserve();
  const total = async () =>
    (
      await sql`
        select sum(pg_stat_get_xact_tuples_returned(oid))::int as count from pg_class
        where oid = ${table}::regclass or oid in (select indexrelid from pg_index where indrelid = ${table}::regclass)`
    )[0].count;
  try {
    await sql`begin`;
    await query(sql);
    await grow(sql);
    const before = await total();
    await query(sql);
    return (await total()) - before;
  } finally {
    await sql`rollback`;
    sql.release();
  }
}

const address = () => ({ ...scope, channel: "telegram", recipient: chat.person.address, sender_id: chat.sender.id });
const NEWEST = {
  find_chats: (sql) => callFunction(sql, "find_chats", [{ ...address(), topic: "", ids: [], chooses: true }]),
  read_unanswered: (sql) => callFunction(sql, "read_unanswered", [{ id: chat.conversation, writer: "" }], 500),
  read_histories(sql) {
    const turn = { conversation_id: chat.conversation, writer: "", messages: [], history: 20, created_at: new Date() };
    return sql`select * from read_histories(${sql.json([turn])}::json, 100000)`;
  },
  readMenus: (sql) => readMenus(sql, [chat.conversation]),

  readLoops: (sql) => readLoops({ sql, now: Date.now() }, [chat.conversation]),
};

test.each(Object.keys(NEWEST))("%s finds a chat's newest messages without reading other chats'", async (name) => {
  const read = await rowsRead("messages", (sql) => addMessages(sql, "msg_01", GROWTH, null), NEWEST[name]);
  expect(read).toBeGreaterThan(0);
  expect(read).toBeLessThan(1000);
});

test("a page of stored webhooks is deleted without reading the backlog behind it", async () => {
  const { id } = chat.sender;
  const grow = (sql) => sql`
    insert into pushed_updates (sender_id, payload, created_at) select ${id}, '{}', now() from generate_series(1, ${GROWTH}::int)`;
  async function takePage(sql) {
    const [{ cursor }] = await sql`update feeds set token = 'ours' where sender_id = ${id} returning cursor`;
    const pushed = (await readPushed(sql, id)).map(({ position }) => position);
    await callFunction(sql, "move_cursors", [{ sender_id: id, token: "ours", old: cursor, new: cursor, pushed }], 1);
    if (pushed.length > 0) expect((await readPushed(sql, id))[0].position).toBe(String(Number(pushed.at(-1)) + 1));
  }
  expect(await rowsRead("pushed_updates", grow, takePage)).toBeLessThan(1000);
});

test("a group's writer is found without reading the app's other contacts", async () => {
  const grow = (sql) => sql`
    insert into contacts (id, app_id, livemode, channel, recipient, address, created_at)
    select 'ct_00' || lpad(n::text, 24, '0'), app_id, livemode, channel, 'other ' || n, '{}', created_at
    from (select * from contacts limit 1) t, generate_series(1, 2000) n`;
  const inbound = { kind: "message", person: { recipient: chat.person.address }, author: { recipient: "nobody" } };
  const arrival = { scope, lease: { channel: "telegram", sender_id: chat.sender.id }, inbound };
  expect(await rowsRead("contacts", grow, (sql) => readPlaces(sql, [arrival]))).toBeLessThan(10);
});

test("an event's deliveries are listed without reading the app's others", async () => {
  const grow = (sql) => sql`
    insert into webhook_deliveries (id, app_id, livemode, endpoint_id, event_id, status, created_at)
    select 'dlv_' || n, ${scope.app_id}, true, 'we_1', 'evt_' || n, 'delivered', now() from generate_series(1, ${GROWTH}::int) n`;
  const list = (sql) => readDeliveryPage(sql, scope, { event: "evt_5", limit: 20 });
  expect(await rowsRead("webhook_deliveries", grow, list)).toBeLessThan(10);
});

const OF_DELIVERIES = {
  load_deliveries: (sql) => sql`select * from load_deliveries('{dlv_5}', '{lane}')`,
  fix_bursts: (sql) => callFunction(sql, "fix_bursts", [{ ids: ["dlv_4", "dlv_5"], events: ["evt_4", "evt_5"] }]),
  attach_turns: (sql) => callFunction(sql, "attach_turns", [{ id: "dlv_5", turn_id: "turn_1" }]),
  record_deliveries: (sql) => callFunction(sql, "record_deliveries", [{ id: "dlv_5", status: "failed" }]),
};

test.each(Object.keys(OF_DELIVERIES))("%s reads no other deliveries or events than its own", async (name) => {
  const grow = (sql) => sql`
    with logged as (
      insert into events (app_id, livemode, id, seq, type, body)
      select ${scope.app_id}, true, 'evt_' || n, -n, 'message.received', '{}' from generate_series(1, ${GROWTH}::int) n)
    insert into webhook_deliveries (id, app_id, livemode, endpoint_id, event_id, burst, created_at)
    select 'dlv_' || n, ${scope.app_id}, true, 'we_1', 'evt_' || n, array['evt_' || n - 1, 'evt_' || n], now()
    from generate_series(1, ${GROWTH}::int) n`;
  const read = await rowsRead("webhook_deliveries", grow, OF_DELIVERIES[name]);
  expect(read).toBeGreaterThan(0);
  expect(read + (await rowsRead("events", grow, OF_DELIVERIES[name]))).toBeLessThan(50);
});
