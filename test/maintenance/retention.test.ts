import { describe, expect, onTestFinished, test } from "vitest";
import { startLogHub } from "../../apps/api/src/services/log-hub.ts";
import { appendCopies } from "../support/bulk-events.ts";
import { useCluster } from "../support/cluster.ts";
import { echo, subscribe } from "../support/receiver.ts";
import { turnsOf } from "../support/turns.ts";
import { age, untilRows } from "./helpers.ts";

const cluster = useCluster({ roles: ["poller", "gate", "gate", "dispatcher", "api"] });
const EXPIRED = { type: "invalid_request", channel_code: "cursor_expired" };

test("old turns go, and a message that aged out unanswered gets none", async () => {
  const { app, person } = await cluster.liveChat();
  const { next, claim, release, list } = turnsOf(app);
  await release(await next());
  await age(cluster, 91);
  expect([await list(), await claim()]).toEqual([[], []]);
  await person.say("Back");
  expect(await next()).toMatchObject({ text: "Back", history: [] });
});

describe("a log", () => {
  test("loses its beginning, refuses cursors from there, and works on when emptied", async () => {
    const { app, person } = await cluster.liveChat();
    await person.say("Again");
    await app.nextEvent("message.received", ({ data }) => data.message.content.text === "Again");
    const events = await app.events();
    const [first, last] = [events[0].id, events.at(-1).id];
    const idle = await app.stream();
    await age(cluster, 89);
    expect(await app.events()).toHaveLength(events.length);

    await age(cluster, 1);
    expect(await app.events()).toEqual([]);
    for (const query of [`after=${first}`, `before=${first}`, `before=${last}`, `after=${first}&wait=1`]) {
      expect(await app.get(`/v1/events?${query}`)).toMatchObject({ status: 400, body: { error: EXPIRED } });
    }
    const late = await app.stream(`after=${first}`);
    expect((await late.closed).code).toBe(4400);
    expect(late.frames.all).toMatchObject([{ error: EXPIRED }]);

    const streams = [idle, await app.stream(`after=${last}`), await app.stream()];
    await person.say("Back");
    const back = await app.nextEvent("message.received", undefined, last);
    for (const stream of streams) expect(await stream.untilEvents(1)).toMatchObject([{ id: back.id }]);
  });

  test("tells a reader that it overtakes in mid-replay", async () => {
    const { app, owner } = await cluster.liveChat();
    await appendCopies(cluster, await app.nextEvent("message.received"), Array(2500).fill("x"));
    const hub = startLogHub(cluster.runtime);
    onTestFinished(hub.stop);
    const seen = [];
    let aged: Promise<void>;
    const end = await new Promise((resolve) => {
      hub.follow(
        { app_id: owner.id, livemode: true },
        { seq: 0, id: "" },
        {
          take: (events) => seen.push(...events.map(({ seq }) => seq)),
          drained: () => (aged ??= age(cluster, 91)),
          overtaken: () => resolve("overtaken"),
          fail: () => resolve("failed"),
        },
      );
    });
    expect([end, seen.length, seen.at(-1)]).toEqual(["overtaken", 500, 500]);
    await untilRows(cluster, "events", "app_id", owner.id);
  });
});

test("messages, deliveries and records go, and their ids stay valid as cursors", async () => {
  const { app, owner, person, conversation, sender } = await cluster.liveChat();
  await subscribe(app, echo);
  await person.say("Ping");
  await person.next();
  const { body: sent } = await app.send(conversation, "Hi", {}, { "idempotency-key": "k" });
  await app.outcome(sent.id);
  await cluster.sql`insert into starts values (${conversation}, ${sender.id}, 'acct', '', ${new Date(cluster.clock.now())})`;
  const { endpoint } = await subscribe(app, echo);
  await app.delete(`/v1/webhook_endpoints/${endpoint.id}`);
  await untilRows(cluster, "webhook_deliveries", "status", "pending");
  const [delivery] = (await app.get("/v1/webhook_deliveries")).body.data;

  await age(cluster, 89);
  await untilRows(cluster, "idempotency_records", "app_id", owner.id);
  const [replayed] = (await app.post(`/v1/events/${delivery.event}/replay`, {})).body.data;
  await untilRows(cluster, "webhook_deliveries", "status", "pending");
  await age(cluster, 2);
  for (const table of ["messages", "webhook_deliveries"]) await untilRows(cluster, table, "app_id", owner.id);
  await untilRows(cluster, "starts", "conversation_id", conversation);
  await untilRows(cluster, "removed_ids", "id", endpoint.id);

  const history = `/v1/conversations/${conversation}/messages`;
  for (const path of [
    `${history}?before=${sent.id}`,
    `/v1/webhook_deliveries?after=${delivery.id}`,
    `/v1/webhook_deliveries?after=${replayed.id}`,
    `/v1/webhook_endpoints?after=${endpoint.id}`,
  ]) {
    expect((await app.get(path)).status, path).toBe(200);
  }
  for (const id of [delivery.id, `msg_${"0".repeat(26)}`])
    expect((await app.get(`${history}?after=${id}`)).status).toBe(400);
});

test("what is queued or pending stays, and an event that stays is not answered twice", async () => {
  const { app, person, conversation } = await cluster.liveChat();
  await subscribe(app, echo);
  await person.say("Once");
  await person.next();
  await untilRows(cluster, "webhook_deliveries", "status", "pending");
  const once = await app.nextEvent("message.received", ({ data }) => data.message.content.text === "Once");
  await cluster.stopRole("dispatcher");
  await app.post(`/v1/events/${once.id}/replay`, {});
  const { body: queued } = await app.send(conversation, "Waiting");
  await app.outcome(queued.id);
  // A gate would fail a real one for its age, so this stands for one that no gate has come to yet.
  await cluster.sql`update messages set status = 'queued' where id = ${queued.id}`;

  await age(cluster, 91);
  expect((await app.events())[0].id).toBe(once.id);
  const history = async () => (await app.get(`/v1/conversations/${conversation}/messages`)).body.data;
  const kept = [
    { id: queued.id, status: "queued" },
    { direction: "out", content: { text: "Once" } },
  ];
  expect(await history()).toMatchObject(kept);
  await cluster.start("dispatcher");
  await untilRows(cluster, "webhook_deliveries", "status", "pending");
  expect(await history()).toMatchObject(kept);
});

test("an abandoned sandbox app and a deleted app go with all they own, and no other does", async () => {
  const [abandoned, keyed, claimed, revoked, suspended] = await Promise.all(
    [1, 2, 3, 4, 5].map(() => cluster.sandboxApp()),
  );
  await cluster.sql`update apps set status = 'suspended' where id = ${suspended.created.app.id}`;
  const { person } = await cluster.join(abandoned);
  await subscribe(abandoned, echo);
  const app = abandoned.created.app.id;
  await cluster.sql`update api_keys set expires_at = null where app_id = ${keyed.created.app.id}`;
  const allowanceOf = async (id) => (await cluster.sql`select allowance_id from apps where id = ${id}`)[0].allowance_id;
  const allowance = await allowanceOf(app);
  await cluster.sql`update allowances set tier = 'signed_in' where id = ${await allowanceOf(claimed.created.app.id)}`;
  const deleted = await cluster.liveChat();

  await cluster.sql`update api_keys set expires_at = null where app_id = ${revoked.created.app.id}`;
  await age(cluster, 96);
  await cluster.sql`update api_keys set revoked_at = ${new Date(cluster.clock.now())} where app_id = ${revoked.created.app.id}`;
  await person.act({ photo: true });
  await untilRows(cluster, "files", "app_id", app, 1);
  await untilRows(cluster, "lanes", "app_id", app);
  await untilRows(cluster, "contacts", "app_id", app, 1);
  await cluster.sql`update apps set status = 'deleted' where id = ${deleted.owner.id}`;
  await age(cluster, 1);
  await untilRows(cluster, "files", "app_id", app);
  await age(cluster, 1);

  const tables = await cluster.sql`select table_name from information_schema.columns where column_name = 'app_id'`;
  for (const id of [app, deleted.owner.id]) {
    for (const { table_name } of tables) await untilRows(cluster, table_name, "app_id", id);
    await untilRows(cluster, "apps", "id", id);
  }
  await untilRows(cluster, "accounts", "id", abandoned.created.account.id);
  await untilRows(cluster, "allowances", "id", allowance);
  for (const { created } of [keyed, claimed, revoked, suspended])
    await untilRows(cluster, "api_keys", "app_id", created.app.id, 1);
  expect((await keyed.get("/v1/app")).status).toBe(200);
});

test("the scheduler is made again in an emptied Redis, and wakes a pass", async () => {
  await cluster.sql`insert into removed_ids values ('ct_0', 'app_0', false)`;
  // Too recent for a gate to stand in for the scheduler.
  await cluster.sql`update retention set active_at = ${new Date(cluster.clock.now() - 120_000)}`;
  await cluster.emptyRedis();
  await untilRows(cluster, "removed_ids", "id", "ct_0");
  expect(await cluster.runtime.redis.zcard(cluster.runtime.redisKey("timers:retention:repeat"))).toBe(1);
});
