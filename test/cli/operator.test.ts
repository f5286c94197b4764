import { afterEach, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { anId, forbidden, idsOf, unusedId } from "../support/spec.ts";
import { awkwardFolder, refusal } from "./helpers.ts";

const cluster = useCluster();
afterEach(stopProcesses);

/** Runs a command that must succeed, and lets the api's memory of keys run out. */
async function run(...args) {
  const { code, stdout, stderr } = await spawnSwitchboard(args, { env: cluster.env }).exited;
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  cluster.clock.advance({ seconds: 5 });
  return args.includes("--json") ? JSON.parse(stdout) : stdout;
}
const whoIs = (key) => cluster.client(key).get("/v1/app");

test("apps create gives an app with no allowance, and a key for each mode", async () => {
  const created = await run("apps", "create", "--name", "Pizza bot", "--json");
  expect(created).toEqual({
    app: expect.objectContaining({ id: anId("app"), name: "Pizza bot" }),
    test_key: expect.stringMatching(/^fk_test_/),
    live_key: expect.stringMatching(/^fk_live_/),
  });
  const { body } = await whoIs(created.test_key);
  expect([body.app, body.livemode, body.allowance]).toEqual([created.app, false, undefined]);
  expect((await cluster.liveApp({ live: cluster.client(created.live_key) })).sender.status).toBe("active");
});

test("apps of one owner share an account, and the keys are printed for people too", async () => {
  const { app } = await run("apps", "create", "--name", "One", "--owner", "ada@example.com", "--json");
  const printed = await run("apps", "create", "--name", "Two", "--owner", "Ada@Example.com");
  expect((await whoIs(/fk_live_\w+/.exec(printed)[0])).body.app).toMatchObject({ name: "Two", account: app.account });
});

test("apps list shows the newest first, and no name can steer the terminal", async () => {
  const { id } = await cluster.operatorApp();
  const { created } = await cluster.sandboxApp({ name: "a\u001b[2J\nb\u009b" });
  const { data } = await run("apps", "list", "--json");
  expect(data.slice(0, 2)).toMatchObject([{ ...created.app, status: "active" }, { id }]);
  const [line] = (await run("apps", "list")).split("\n");
  expect(line).toMatch(new RegExp(`^${created.app.id} +active +sandbox +a\\P{Cc}+b\\P{Cc}+$`, "u"));
});

test("a suspended app's keys are refused, and what people wrote is there when it resumes", async () => {
  const { app, owner, person } = await cluster.liveChat();
  expect(await run("apps", "suspend", owner.id, "--json")).toMatchObject({ id: owner.id, status: "suspended" });
  expect(await whoIs(app.key)).toMatchObject(forbidden("app_suspended"));
  await person.say("Meanwhile");
  await run("apps", "resume", owner.id);
  expect(
    (await app.nextEvent("message.received", ({ data }) => data.message.content.text !== "Hello")).data.message.content
      .text,
  ).toBe("Meanwhile");
});

test("a deleted app is gone for good: its keys, its bot, its sandbox contacts and its join code", async () => {
  const { owner, sender } = await cluster.liveChat();
  const { person } = await cluster.join(owner.test);
  await run("apps", "delete", owner.id);
  for (const { key } of [owner.test, owner.live]) expect((await whoIs(key)).status).toBe(401);
  expect(await cluster.sql`select status from senders where id = ${sender.id}`).toEqual([{ status: "banned" }]);
  await person.say("Hello?");
  expect((await person.next()).text).toMatch(/send "join"/);
  await person.say(`join ${owner.test.joinCode}`);
  expect((await person.next()).text).toMatch(/No app has that join code/);
  expect(idsOf((await run("apps", "list", "--json")).data)).not.toContain(owner.id);
  expect(await refusal(["apps", "resume", owner.id], { env: cluster.env })).toMatch(/no app with that id/);
});

test("keys are created, listed without their secret, and revoked by id or by themselves", async () => {
  const owner = await cluster.operatorApp();
  const { key, api_key } = await run("keys", "create", "--app", owner.id, "--mode", "live", "--json");
  expect((await whoIs(key)).body).toMatchObject({ app: { id: owner.id }, livemode: true, api_key });
  await Promise.all([run("keys", "revoke", api_key.id), run("keys", "revoke", owner.test.key)]);
  for (const revoked of [key, owner.test.key]) expect((await whoIs(revoked)).status).toBe(401);
  expect(await run("keys", "list", "--app", owner.id, "--json")).toEqual({
    data: [(await whoIs(owner.live.key)).body.api_key],
  });
});

test.each([
  [["apps", "create", "--name", " "], /^--name/],
  [["apps", "create", "--name", "A", "--owner", "ada"], /^--owner/],
  [["keys", "create", "--app", unusedId("app")], /no app with that id/],
  [["keys", "revoke", "fk_test_unknown"], /no such key/],
])("%j is refused in one line", async (args, advice) => {
  expect(await refusal(args, { env: cluster.env })).toMatch(advice);
});

test("with no service to talk to, the command says how to get one", async () => {
  expect(await refusal(["apps", "list"], { cwd: await awkwardFolder() })).toContain("switchboard up");
});

test("keys create --scope makes a key that can do no more", async () => {
  const { id } = await cluster.operatorApp();
  const [key] = /fk_live_\w+/.exec(await run("keys", "create", "--app", id, "--mode", "live", "--scope", "read"));
  expect((await whoIs(key)).status).toBe(200);
  expect((await cluster.client(key).patch("/v1/app", { name: "Mine" })).status).toBe(403);
});

test("senders budget sets how many people a sender may write to first", async () => {
  const { app, sender, person } = await cluster.lineApp({ canStart: true });
  await run("senders", "budget", sender.id, "--per-hour", "1", "--per-day", "1");
  const start = (content) =>
    app.post("/v1/messages", { sender: sender.id, to: { address: person().address }, content });
  expect([(await start("One")).status, (await start("Two")).status]).toEqual([202, 429]);
});
