// `npm run record-release`: uses the real service, then stores its data and its OpenAPI document under this version.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { admitProfile } from "@switchboard/core/access/users";
import { transact } from "@switchboard/shared/runtime/transaction";
import { projectPath } from "@switchboard/shared/util/project-path";
import { expect, test } from "vitest";
import { currentDocument, RELEASED } from "../../scripts/openapi/promised.ts";
import { heard, pushMessages, written } from "../channels/whatsapp-helpers.ts";
import { startSignIn } from "../claims/support.ts";
import { openGroup } from "../groups/helpers.ts";
import { age } from "../maintenance/helpers.ts";
import { connect } from "../mcp/support.ts";
import { useCluster } from "../support/cluster.ts";
import { png, uploaded } from "../support/files.ts";
import { ownerWithApp } from "../support/owner.ts";
import { subscribe } from "../support/receiver.ts";
import { loginLink } from "../support/sign-in.ts";
import { member } from "../support/team.ts";
import { turnsOf } from "../support/turns.ts";
import { lasting, RELEASES, SETTINGS, saveStores } from "./data-set.ts";

/** Tables whose rows last only as long as a process or a long erasure. Every other must have a row in the data set. */
const PASSING = ["erasures", "workers"];
const LISTS = [
  "senders",
  "contacts",
  "conversations",
  "events",
  "webhook_endpoints",
  "webhook_deliveries",
  "templates",
  "broadcasts",
];

const cluster = useCluster({ env: SETTINGS });

async function ok(request) {
  const { status, text, body } = await request;
  expect(status, text).toBeLessThan(300);
  return body;
}

const deliver = async (app, conversation, content) => app.outcome((await ok(app.send(conversation, content))).id);

/** An app whose first events retention has taken. */
async function oldApp() {
  const { app } = await cluster.liveChat();
  await age(cluster, 91);
  return app;
}

/** An anonymous app that has spent some of its allowance, and has begun to be claimed. */
async function sandboxApp() {
  const app = await cluster.sandboxApp();
  await deliver(app, (await cluster.join(app)).conversation, "From the sandbox");
  await (await connect(cluster.url, app.key)).call("wait_for_event", { type: ["conversation.started"] });
  const { device_code } = await startSignIn(cluster, { claim_token: app.created.claim_token });
  return { app, device_code };
}

/** A signed-in person's app, with a bot and a history. */
async function ownedApp() {
  const owner = await ownerWithApp(cluster);
  const { email } = owner.person.user;
  const profile = { issuer: "https://id.example.com", subject: "1", email, verified: true };
  await transact(cluster.runtime, (tx) => admitProfile(tx, "oidc", profile));
  const { app, bot, sender } = await cluster.liveApp(owner);
  const person = cluster.person(bot.username);
  await person.say("Héllo 🙂");
  const conversation = (await app.nextEvent("message.received")).conversation.id;
  const file = await uploaded(app, png());
  await deliver(app, conversation, { type: "media", file_id: file.id });
  await deliver(app, conversation, { type: "buttons", text: "Tea?", buttons: [{ id: "yes", label: "Yes" }] });
  const split = await app.send(conversation, "In two parts. ".repeat(300), { fallback: "auto" });
  await app.outcome((await ok(split)).id);
  await ok(app.delete(`/v1/webhook_endpoints/${(await subscribe(app)).endpoint.id}`));
  return { app, owner, bot, sender, person, conversation, file };
}

async function lineApp() {
  const chat = await cluster.lineChat({ canStart: true });
  const start = { sender: chat.sender.id, to: { address: chat.newPerson().address }, content: "We write first" };
  await chat.app.outcome((await ok(chat.app.post("/v1/messages", start))).id);
  return chat;
}

/** Dated by the moved clock, which the simulator does not follow. */
async function writeTo(number, text) {
  const [from, timestamp] = [number.person.address.replace("+", ""), String(Math.floor(cluster.clock.now() / 1000))];
  expect(await pushMessages(number, written(text, { from, timestamp }))).toBe(200);
}

async function numberApp() {
  const chat = await cluster.numberChat();
  await writeTo(chat, "Still here");
  await heard(chat.app, "Still here");
  await deliver(chat.app, chat.conversation, "With receipts");
  // Two contacts turn out to be one.
  const from = (from_user_id, more) => written(from_user_id, { from: undefined, from_user_id, ...more });
  await pushMessages(chat, from("US.1"), from("US.2"));
  await heard(chat.app, "US.2");
  await pushMessages(chat, from("US.2", { type: "system", system: { user_id: "US.2", previous_user_id: "US.1" } }));
  await writeTo(chat, "For a turn");
  await turnsOf(chat.app).release(await turnsOf(chat.app).next());
  const components = [{ type: "body", text: "Your order is ready." }];
  await ok(chat.app.post("/v1/templates", { sender: chat.sender.id, name: "ready", language: "en_US", components }));
  return chat;
}

/** An app whose bot only the invited may reach. */
async function closedApp() {
  const { app, bot, sender } = await cluster.liveApp();
  await ok(app.patch(`/v1/senders/${sender.id}`, { access: "invited" }));
  await ok(app.post("/v1/invites", { sender: sender.id, external_id: "user-7" }));
  const stranger = cluster.person(bot.username);
  await stranger.say("Let me in");
  await stranger.next();
  return { app };
}

/** A bot in a group, with a message that waits for its turn. */
async function groupApp() {
  const { app, ada, hears } = await openGroup(cluster);
  await ada.say("Jeeves, tea");
  await hears("Jeeves, tea");
  return { app };
}

/** A member, an open invitation, and a broadcast that has been sent. */
async function addTeamAndBroadcast({ app, owner, sender, person }) {
  await member(cluster, owner, "staff");
  await ok(owner.person.post(`${owner.path}/team/invites`, { role: "staff" }));
  const { id } = await ok(
    app.post("/v1/broadcasts", { sender: sender.id, to: [{ address: person.address }], content: "News" }),
  );
  await expect.poll(async () => (await ok(app.get(`/v1/broadcasts/${id}`))).counts.sent).toBe(1);
}

/** Leaves work waiting in every place where it can, and stops the roles that would do it. */
async function leaveWork({ app, bot, person, conversation }, number) {
  const hook = await subscribe(app, () => 500);
  const { secret } = await ok(app.post(`/v1/webhook_endpoints/${hook.endpoint.id}/rotate_secret`, {}));
  await person.say("Not yet delivered");
  await Promise.all([heard(app, "Not yet delivered"), hook.next()]);
  await cluster.stopRole("dispatcher");

  await cluster.fault({ bot: bot.username, method: "sendMessage", mode: "fail", retry_after: 600 });
  const queued = await ok(app.send(conversation, "Queued", {}, { "idempotency-key": "queued" }));
  await expect.poll(cluster.faultsLeft).toBe(0);
  await ok(app.send(conversation, "Queued behind it"));
  await ok(app.send(conversation, "Scheduled", { send_at: new Date(cluster.clock.now() + 3_600_000).toISOString() }));
  expect((await app.send(conversation, "Refused", { reply_to: `msg_${"0".repeat(26)}` })).status).toBeGreaterThan(399);

  await cluster.sql`insert into pushed_updates (sender_id, payload, created_at) values (${number.sender.id}, '{"odd":1}', now())`;
  await expect.poll(() => cluster.sql`select from set_aside`).toHaveLength(1);
  await cluster.stopRole("poller");
  await writeTo(number, "Not yet read");
  await cluster.stopRole("gate");
  return { queued: queued.id, endpoint: hook.endpoint.id, webhook_secrets: [secret, hook.endpoint.secret] };
}

/** What the API says of an app, by path. */
async function readAll(app) {
  const answers = {};
  const read = async (path) => (answers[path] = lasting(await ok(app.get(path))));
  await read("/v1/app");
  for (const list of LISTS) await read(`/v1/${list}?limit=100`);
  for (const { id } of answers["/v1/conversations?limit=100"].data) await read(`/v1/conversations/${id}/messages`);
  return { key: app.key, answers };
}

test("record this release", async () => {
  const { version } = JSON.parse(readFileSync(projectPath("package.json"), "utf8"));
  const path = `${RELEASES}/${version}.json`;
  expect(existsSync(path), `${version} is recorded already: raise the version in package.json`).toBe(false);

  const old = await oldApp();
  const [sandbox, owned, line, number] = [await sandboxApp(), await ownedApp(), await lineApp(), await numberApp()];
  const [closed, group] = [await closedApp(), await groupApp()];
  await addTeamAndBroadcast(owned);
  const { token: login_token } = await loginLink(cluster);
  const work = await leaveWork(owned, number);
  const apps = {};
  for (const [name, { app }] of Object.entries({ old: { app: old }, closed, group, sandbox, owned, line, number })) {
    apps[name] = await readAll(app);
  }
  await cluster.stopRole();

  const stores = await saveStores(cluster);
  expect(Object.keys(stores.tables).filter((name) => stores.tables[name].length === 0)).toEqual(PASSING);
  const known = {
    ...work,
    conversation: owned.conversation,
    person: owned.person.id,
    file: new URL(owned.file.url).pathname,
    cookie: owned.owner.person.cookie,
    email: owned.owner.person.user.email,
    login_token,
    device_code: sandbox.device_code,
    bot_token: owned.bot.token,
    relay_password: line.line.password,
    access_token: number.number.access_token,
  };
  writeFileSync(path, `${JSON.stringify({ recorded_at: cluster.clock.now(), known, apps, ...stores }, null, 1)}\n`);
  const document = `${RELEASED}/${version}.json`;
  if (!existsSync(document)) writeFileSync(document, `${JSON.stringify(currentDocument())}\n`);
});
