import { createScraper } from "@switchboard/cli/running/scrape";
import { afterEach, expect, onTestFinished, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { echo, subscribe } from "../support/receiver.ts";
import { eventually, pauseRole, textsOf } from "../support/spec.ts";

const cluster = useCluster({ env: { LOG_LEVEL: "silent", WHATSAPP_ENABLED: "true" } });
afterEach(stopProcesses);
afterEach(() => cluster.sql`delete from set_aside`);

const run = (...args) => spawnSwitchboard([...args, "--json"], { env: cluster.env }).exited;
const kept = () => cluster.sql`select * from set_aside order by id`;
const messageOf = async (app, id) => (await app.get(`/v1/messages/${id}`)).body;
const traceOf = async (app, conversation) => (await app.get(`/v1/conversations/${conversation}/trace`)).text;

/** Moves the clock past each rest, until something is set aside. */
async function untilSetAside() {
  await eventually(() => {
    cluster.clock.advance({ seconds: 2 });
    return kept();
  }).toHaveLength(1);
  return (await kept())[0];
}

/** Makes Postgres refuse some writes, until the returned function is called. `tries` counts them. */
async function poison(when, table, condition, code = "P0001") {
  await cluster.sql.unsafe(`
    create sequence tries;
    create function poison() returns trigger language plpgsql as
      $$ begin perform nextval('tries'); raise 'no' using errcode = '${code}'; end $$;
    create trigger poison before ${when} on ${table} for each row when (${condition}) execute function poison()`);
  const mend = () => cluster.sql.unsafe("drop function if exists poison cascade; drop sequence if exists tries");
  onTestFinished(async () => void (await mend()));
  return mend;
}
const POISONED = "new.content::text like '%Poison%'";

/** A message that makes the gate throw before its call, with another behind it. */
async function damagedSend() {
  const chat = await cluster.liveChat();
  const { app, sender, conversation } = chat;
  await cluster.sql`update senders set paused_until = ${new Date(cluster.clock.now() + 5000)} where id = ${sender.id}`;
  const { id } = (await app.send(conversation, "First")).body;
  await app.send(conversation, "Second");
  await cluster.sql`update messages set plan = '[]' where id = ${id}`;
  expect(await untilSetAside()).toMatchObject({
    kind: "send",
    subject: id,
    conversation_id: conversation,
    in_doubt: false,
  });
  expect((await chat.person.next()).text).toBe("Second");
  return { ...chat, id };
}

test("a send that always throws is set aside in sight of all, and a retry sends it", async () => {
  const { app, person, conversation, id } = await damagedSend();
  expect((await messageOf(app, id)).status).toBe("queued");
  const [doctor, list] = await Promise.all([run("doctor"), run("set-aside", "list")]);
  expect(doctor.stdout).toContain("Set aside after repeated faults: 1 send.");
  expect(await createScraper(cluster.runtime)()).toContain('switchboard_set_aside_items{kind="send"} 1');
  expect(JSON.parse(list.stdout).data).toMatchObject([{ kind: "send", subject: id }]);
  await cluster.sql`update messages set status = 'unsent' where conversation_id = ${conversation} and status = 'sent'`;
  expect(await traceOf(app, conversation)).toContain(`${id} is set aside`);

  await cluster.sql`update messages set plan = null where id = ${id}`;
  await run("set-aside", "retry", JSON.parse(list.stdout).data[0].id);
  expect((await person.next()).text).toBe("First");
  expect(await kept()).toHaveLength(0);
});

test("a send that nobody retries fails after 72 hours", async () => {
  const { app, id } = await damagedSend();
  cluster.clock.advance({ hours: 73 });
  expect(await app.outcome(id)).toMatchObject({ status: "failed", error: { channel_code: "set_aside" } });
});

test("a send whose outcome cannot be recorded is never sent again", async () => {
  const { app, person, conversation } = await cluster.liveChat();
  await poison("update", "messages", `${POISONED} and new.status = 'sent'`);
  const { id } = (await app.send(conversation, "Poison")).body;
  await app.send(conversation, "Next");
  expect(await app.outcome(id)).toMatchObject({ status: "failed", error: { channel_code: "delivery_unknown" } });
  await app.send(conversation, "Last");
  expect(await person.nextTexts(3)).toEqual(["Poison", "Next", "Last"]);
});

test("an item that cannot be loaded is set aside, and can be dropped", async () => {
  const { app, person, sender, conversation } = await cluster.liveChat();
  await cluster.sql`
    insert into lanes (name, kind, app_id, target, due_at, item)
    select id, 'send', app_id, ${sender.id} || '/' || app_id, 'epoch', '7' from conversations where id = ${conversation}`;
  await app.send(conversation, "Behind");
  await untilSetAside();
  expect((await person.next()).text).toBe("Behind");
  expect((await run("set-aside", "drop", "nonsense")).stderr).toContain("Nothing is set aside as nonsense");
  await run("set-aside", "drop", "--all");
  expect(await kept()).toHaveLength(0);
});

test.each([
  ["contention", "55P03"],
  ["an outage", "57P03"],
])("%s is never a try", async (_, code) => {
  const { app, conversation } = await cluster.liveChat();
  const mend = await poison("update", "messages", POISONED, code);
  const { id } = (await app.send(conversation, "Poison")).body;
  await eventually(async () => Number((await cluster.sql`select last_value from tries`)[0].last_value)).toBeGreaterThan(
    6,
  );
  await mend();
  expect((await app.outcome(id)).status).toBe("sent");
});

test("a reply that the gate always throws on fails its delivery, and a retry sends it with no second post", async () => {
  const { app, person, conversation } = await cluster.liveChat();
  let posts = 0;
  await subscribe(app, (event) => ++posts && echo(event));
  const mend = await poison("insert", "messages", `${POISONED} and new.direction = 'out'`);
  await person.say("Poison");
  const { subject } = await untilSetAside();
  const delivery = async () => (await app.get(`/v1/webhook_deliveries/${subject}`)).body;
  expect(await delivery()).toMatchObject({ status: "failed", error: { channel_code: "set_aside" } });
  expect(await traceOf(app, conversation)).toContain("is set aside");
  await person.say("Next");
  expect((await person.next()).text).toBe("Next");
  await mend();
  await run("set-aside", "retry", "--all");
  expect((await person.next()).text).toBe("Poison");
  await eventually(delivery).toMatchObject({ status: "delivered" });
  expect(posts).toBe(2);
});

test("a reply that no gate takes in three days fails its delivery, which keeps it", async () => {
  const { app, person } = await cluster.liveChat();
  await subscribe(app, echo);
  const resumeGate = await pauseRole(cluster, "gate");
  await pauseRole(cluster, "dispatcher");
  const hasty = await cluster.start("dispatcher", {}, { commandDeadlineMs: 200 });
  onTestFinished(() => hasty.stop());
  await person.say("Patience");
  await eventually(() => cluster.sql`select from webhook_deliveries where waiting_reply is not null`).toHaveLength(1);
  cluster.clock.advance({ hours: 73 });
  const failed = async () => (await app.get("/v1/webhook_deliveries?status=failed")).body.data;
  await eventually(failed).toMatchObject([{ error: { channel_code: "not_accepted" } }]);
  await resumeGate();
  await app.post(`/v1/webhook_deliveries/${(await failed())[0].id}/retry`, {});
  expect((await person.next()).text).toBe("Patience");
});

test("an update that cannot be stored is kept, the bot goes on, and a retry stores it", async () => {
  const { app, person, sender } = await cluster.liveChat();
  const mend = await poison("insert", "messages", POISONED);
  await person.say("Poison");
  await person.say("Next");
  const texts = async () => textsOf((await app.events()).flatMap(({ data }) => data.message ?? []));
  await eventually(texts).toEqual(["Hello", "Next"]);
  expect(await kept()).toMatchObject([{ kind: "update", sender_id: sender.id, recipient: String(person.id) }]);
  await mend();
  await run("set-aside", "retry", "--all");
  await eventually(texts).toEqual(["Hello", "Next", "Poison"]);
  await eventually(kept).toHaveLength(0);
});

test("a retried update does not reach an app that its writer has joined since", async () => {
  const { person } = await cluster.chat();
  const mend = await poison("insert", "messages", POISONED);
  await person.say("Poison");
  await eventually(kept).toHaveLength(1);
  await mend();
  const { test: other } = await cluster.operatorApp();
  await cluster.join(other, person);
  await cluster.sql`update set_aside set retry = true`;
  await eventually(kept).toMatchObject([{ retry: false, cause: "the person has joined another app" }]);
  expect(JSON.stringify(await other.events())).not.toContain("Poison");
});

test("a stored webhook that cannot be read is kept, and goes with its app", async () => {
  const { sender, owner } = await cluster.numberApp();
  await cluster.sql`insert into pushed_updates (sender_id, payload, created_at) values (${sender.id}, '{"odd":1}', now())`;
  await eventually(kept).toMatchObject([{ cause: "unreadable", item: expect.stringContaining("odd") }]);
  await cluster.sql`update set_aside set retry = true`;
  await eventually(kept).toMatchObject([{ retry: false }]);
  await run("apps", "delete", owner.id);
  await eventually(kept).toHaveLength(0);
});
