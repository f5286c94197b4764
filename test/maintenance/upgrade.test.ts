import { checkSchema, migrate } from "@switchboard/shared/postgres/migrate";
import postgres from "postgres";
import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { migrateTo } from "../support/migrations.ts";

const cluster = useCluster();

/** Replaces the schema with the one that migrations up to `version` make, holding the same rows in its own columns. */
async function goBackTo(version) {
  const sql = postgres(cluster.env.DATABASE_URL, { max: 1, onnotice: () => {} });
  await sql.begin(async (tx) => {
    await tx.unsafe("alter schema public rename to newer; create schema public");
    await migrateTo(tx, version);
    // Every item had a row of its own then.
    await tx`create table newer.lane_items as select name as lane, i.* from newer.lanes, lateral (select position, item union all select position, item from newer.lane_tails where lane = name) i`;
    const tables = await tx`
      select table_name as name, string_agg(quote_ident(column_name), ', ') as columns from information_schema.columns
      where table_schema = 'public' and table_name <> 'schema_version' and is_generated = 'NEVER' group by 1`;
    // One statement, so that foreign keys are checked only once every table is filled.
    const copies = tables.map(
      ({ name, columns }) =>
        `copy_${name} as (insert into ${name} (${columns}) overriding system value select ${columns} from newer.${name})`,
    );
    await tx.unsafe(`truncate ${tables.map(({ name }) => name)}; with ${copies} select`);
    await tx.unsafe("drop schema newer cascade");
  });
  await sql.end();
}

test("a database from before iMessage and WhatsApp migrates, with its conversation and its queue", async () => {
  const { app, person, conversation, bot } = await cluster.liveChat();
  await cluster.fault({ bot: bot.username, method: "sendMessage", mode: "fail", retry_after: 600 });
  const { body: queued } = await app.send(conversation, "From before");
  await expect.poll(cluster.faultsLeft).toBe(0);
  await cluster.stopRole();
  await goBackTo(5);
  expect([...(await cluster.sql`select status from messages where id = ${queued.id}`)]).toEqual([{ status: "queued" }]);

  expect((await migrate(cluster.env.DATABASE_URL)).applied).toBeGreaterThan(0);
  await cluster.emptyRedis();
  cluster.clock.advance({ hours: 2 });
  for (const role of ["poller", "gate", "api"]) await cluster.start(role);
  expect((await person.next()).text).toBe("From before");
  await person.say("And after");
  const event = await app.nextEvent("message.received", ({ data }) => data.message.content.text === "And after");
  expect(event.conversation.id).toBe(conversation);
});

test("a process of an earlier release can neither start nor join the workers", async () => {
  const { sql } = cluster;
  await expect(
    sql`insert into installation (secret_key_check, migration) values ('', 28) on conflict do nothing`,
  ).rejects.toThrow("upgrade it");
  await expect(
    sql`insert into workers (id, role, seen_at, migration) values ('wrk_1', 'gate', now(), 28)`,
  ).rejects.toThrow("upgrade it");
});

test("each lane keeps its items in order, and its first item's faults and doubt", async () => {
  const { sql } = cluster;
  await cluster.stopRole();
  await goBackTo(15);
  await sql`truncate lanes, lane_items`;
  await sql.begin((tx) => migrateTo(tx, 28));
  await sql`
    insert into lanes (name, kind, app_id, target, due_at, interrupted) values
      ('long', 'send', '', '', now(), true), ('short', 'send', '', '', now(), false), ('emptied', 'send', '', '', now(), false)`;
  await sql`
    insert into lane_items (lane, item, faults) values ('long', '1', 3), ('short', '2', 0), ('long', '3', 0), ('long', '4', 0)`;

  await migrate(cluster.env.DATABASE_URL);
  expect(
    await sql`
    select name, faults, interrupted, (select json_agg(item order by position) from items_of(name, null)) as items
    from lanes order by name`,
  ).toEqual([
    { name: "long", faults: 3, interrupted: true, items: [1, 3, 4] },
    { name: "short", faults: 0, interrupted: false, items: [2] },
  ]);
});

test("a delivery that was left acknowledged without its reply can be acknowledged again", async () => {
  const { sql } = cluster;
  await cluster.stopRole();
  await goBackTo(15);
  await sql.begin((tx) => migrateTo(tx, 28));
  await sql`
    insert into webhook_deliveries (id, app_id, livemode, endpoint_id, event_id, created_at, acked_at, status, waiting_reply)
    select id, '', true, '', '', now(), now(), status, reply::json
    from (values ('stuck', 'pending', null), ('kept', 'pending', '[]'), ('ended', 'delivered', null)) it(id, status, reply)`;

  await migrate(cluster.env.DATABASE_URL);
  expect(await sql`select id from webhook_deliveries where app_id = '' and acked_at is null`).toEqual([
    { id: "stuck" },
  ]);
});

test("a process refuses functions other than its own, and a migration replaces them", async () => {
  const { sql } = cluster;
  await sql`update schema_functions set digest = 'of another text'`;
  await sql`drop function publish`;
  await expect(checkSchema(sql)).rejects.toThrow("run `switchboard migrate`");
  expect((await migrate(cluster.env.DATABASE_URL)).applied).toBe(0);
  await checkSchema(sql);
  expect(
    await sql`select from pg_proc where proname = 'publish' and 'enable_seqscan=off' = any(proconfig)`,
  ).toHaveLength(1);
});

test("an earlier release leaves a later one's functions alone", async () => {
  const { sql } = cluster;
  await sql`insert into schema_version (version) values (999)`;
  await sql`update schema_functions set digest = 'of a later release'`;
  await migrate(cluster.env.DATABASE_URL);
  await checkSchema(sql);
  expect(await sql`select digest from schema_functions`).toEqual([{ digest: "of a later release" }]);
});
