import { claimApp } from "@switchboard/core/access/claims";
import { transact } from "@switchboard/shared/runtime/transaction";
import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { signIn } from "../support/sign-in.ts";
import { eventually, forbidden, invalid, tally, times } from "../support/spec.ts";
import { claim, signInByDevice, startSignIn, statusOfKey, tokenOf } from "./support.ts";

const cluster = useCluster();
const preview = async (person, app) => (await person.post("/claim/preview", { token: app.created.claim_token })).body;
const allowanceOf = async (app) => (await app.get("/v1/app")).body.allowance;

test("a claim in the browser revokes the agent's key at once unless it is kept, and ends the token", async () => {
  const [[dropped, kept], person] = [await times(2, () => cluster.sandboxApp()), await signIn(cluster)];
  expect(await preview(person, dropped)).toEqual({ app: dropped.created.app, key_expired: false, can_keep_key: true });
  expect([await statusOfKey(dropped), await statusOfKey(kept)]).toEqual([200, 200]);
  const stream = await dropped.stream();
  expect(Object.keys((await claim(person, dropped, false)).body)).toEqual(["app"]);
  await claim(person, kept);
  expect(await statusOfKey(dropped)).toBe(401);
  expect((await stream.closed).code).toBe(4401);
  expect((await kept.get("/v1/app")).body.api_key).not.toHaveProperty("expires_at");
  expect(await claim(await signIn(cluster), kept)).toMatchObject(invalid("token"));
});

test("a claimed app gets a live key and connects a bot", async () => {
  const [app, person] = [await cluster.sandboxApp(), await signIn(cluster)];
  const bot = { channel: "telegram", bot_token: (await cluster.newBot()).token };
  const hint = expect.stringContaining("POST /v1/device/authorizations");
  expect(await app.post("/v1/senders", bot)).toMatchObject(forbidden("sign_in_required", { hint }));
  await claim(person, app);
  const { key } = (await person.post(`/apps/${app.created.app.id}/live/keys`, {})).body;
  expect((await cluster.client(key).post("/v1/senders", bot)).status).toBe(201);
});

test("a suspended app cannot be claimed", async () => {
  const app = await cluster.sandboxApp();
  await cluster.sql`update apps set status = 'suspended' where id = ${app.created.app.id}`;
  expect(await claim(await signIn(cluster), app)).toMatchObject(forbidden("app_suspended"));
});

test("a person claims exactly ten apps, however many at once and by either way", async () => {
  const [apps, person] = [await times(14, () => cluster.sandboxApp()), await signIn(cluster)];
  const flows = await times(7, (index) => startSignIn(cluster, tokenOf(apps[index])));
  const answers = await times(14, (at) =>
    flows[at] ? person.post("/device/approve", flows[at].code) : claim(person, apps[at]),
  );
  expect(tally(answers)).toEqual({ 200: 10, 403: 4 });
  const refused = apps[answers.findIndex(({ status }) => status === 403)];
  expect((await preview(person, refused)).problem.code).toBe("claim_limit");
  expect((await allowanceOf(refused)).tier).toBe("anonymous");
  await person.delete(`/apps/${answers.find(({ status }) => status === 200).body.app.id}`);
  expect((await claim(person, refused)).status).toBe(200);
});

test("joined contacts move to the person's allowance with their counts, as far as there is room", async () => {
  const [[first, second], person] = [await times(2, () => cluster.sandboxApp()), await signIn(cluster)];
  const chats = [];
  for (const app of [first, first, second, second]) chats.push({ app, ...(await cluster.join(app)) });
  const sendToAll = () => Promise.all(chats.map(({ app, conversation }) => app.send(conversation, "Hi")));
  expect((await sendToAll()).map(({ status }) => status)).toEqual([202, 403, 202, 403]);
  expect(await preview(person, first)).not.toHaveProperty("warning");
  await claim(person, first);
  expect((await preview(person, second)).warning).toMatch(
    /^1 of this app's contacts would be outside your allowance of 3/,
  );
  await claim(person, second);
  const after = await sendToAll();
  expect(after.map(({ status }) => status)).toEqual([202, 202, 202, 403]);
  expect(after[3]).toMatchObject(forbidden("sandbox_contact_limit", { hint: expect.stringContaining("live key") }));
  expect(await allowanceOf(first)).toMatchObject({ contacts: { limit: 3, used: 3 }, messages: { used: 5 } });
  expect(await allowanceOf(second)).toEqual(await allowanceOf(first));
});

test("a claim says beforehand that a contact's messages would be used up", async () => {
  const [[first, second], person] = [await times(2, () => cluster.sandboxApp()), await signIn(cluster)];
  const contact = (await cluster.join(first)).person;
  await claim(person, first);
  await cluster.sql`
    update allowance_seats set messages_used = 99
    where allowance_id = (select allowance_id from users where id = ${person.user.id})`;
  const { conversation } = await cluster.join(second, contact);
  expect(await preview(person, second)).not.toHaveProperty("warning");
  await second.send(conversation, "Hi");
  expect((await preview(person, second)).warning).toContain("would have used all 100 messages");
  await claim(person, second);
  expect((await second.send(conversation, "Hi")).status).toBe(403);
});

test("the last seat and the last message go to one app only", async () => {
  const owner = await signIn(cluster);
  const apps = await times(4, async () => {
    const { key, app } = await signInByDevice(cluster, owner);
    return Object.assign(cluster.client(key), { joinCode: app.sandbox_join_code });
  });
  const chats = await times(4, (index) => cluster.join(apps[index]));
  const firsts = await times(4, (index) => apps[index].send(chats[index].conversation, "Hi"));
  expect(tally(firsts)).toEqual({ 202: 3, 403: 1 });

  const seated = firsts.findIndex(({ status }) => status === 202);
  const next = apps[(seated + 1) % 4];
  const { conversation } = await cluster.join(next, chats[seated].person);
  await cluster.sql`
    update allowance_seats set messages_used = messages_used + 94
    where allowance_id = (select allowance_id from users where id = ${owner.user.id})`;
  expect(tally(await times(12, () => next.send(conversation, "Hi")))).toEqual({ 202: 5, 403: 7 });
});

test("a send and a join that wait behind a claim are charged to the new allowance", async () => {
  const [app, { user }] = [await cluster.sandboxApp(), await signIn(cluster)];
  const { conversation } = await cluster.join(app);
  const [owner] = await cluster.sql`select * from users where id = ${user.id}`;
  const { both } = await transact(cluster.runtime, async (tx) => {
    await claimApp(tx, owner, { app: app.created.app.id });
    const both = Promise.all([app.send(conversation, "Hi"), cluster.join(app)]);
    const waiting = () => cluster.sql`
      select from pg_stat_activity
      where datname = current_database() and wait_event_type = 'Lock' and query like '%from allowances%'`;
    await eventually(async () => (await waiting()).length).toBe(2);
    return { both };
  });
  expect((await both)[0].status).toBe(202);
  expect(await allowanceOf(app)).toMatchObject({ tier: "signed_in", contacts: { used: 2 }, messages: { used: 1 } });
});

test("the browser revives an expired key for 30 days, and never a revoked one", async () => {
  const [revived, unticked, revoked, lapsed] = await times(4, () => cluster.sandboxApp());
  await cluster.sql`update api_keys set revoked_at = now() where id = ${revoked.created.api_key.id}`;
  cluster.clock.advance({ days: 36, hours: 23 });
  const person = await signIn(cluster);
  expect(await statusOfKey(revived)).toBe(401);
  expect(await preview(person, revived)).toMatchObject({ key_expired: true, can_keep_key: true });
  const answers = [await claim(person, revived), await claim(person, unticked, false), await claim(person, revoked)];
  cluster.clock.advance({ hours: 2 });
  expect(await preview(person, lapsed)).toMatchObject({ key_expired: true, can_keep_key: false });
  expect(tally([...answers, await claim(person, lapsed)])).toEqual({ 200: 4 });
  expect(await Promise.all([revived, unticked, revoked, lapsed].map(statusOfKey))).toEqual([200, 401, 401, 401]);
});

test("an expired app takes no join and no invite until it is claimed, and people stay where they were", async () => {
  const [expired, { app, person }] = [await cluster.sandboxApp(), await cluster.chat()];
  const invite = { sender: expired.created.senders[0].id, external_id: "ada", expires_in_seconds: 30 * 86_400 };
  const opening = `/start ${new URL((await expired.post("/v1/invites", invite)).body.link).searchParams.get("start")}`;
  cluster.clock.advance({ days: 7, minutes: 1 });
  for (const text of [`join ${expired.joinCode}`, opening]) {
    await person.say(text);
    expect((await person.next()).text).toContain("has expired");
  }
  await person.say("Still here");
  expect((await app.nextEvent("message.received")).data.message.content.text).toBe("Still here");
  await claim(await signIn(cluster), expired);
  await person.say(opening);
  expect((await expired.nextEvent("conversation.started")).data.via).toBe("invite");
});

test("retention removes old sign-ins and unclaimed apps, but not a claimed app that has no key", async () => {
  const [claimed, unclaimed] = await times(2, () => cluster.sandboxApp());
  await claim(await signIn(cluster), claimed, false);
  await startSignIn(cluster);
  cluster.clock.advance({ days: 98 });
  const active = async ({ created }) =>
    (await cluster.sql`select from apps where id = ${created.app.id} and status = 'active'`).length;
  await eventually(() => active(unclaimed)).toBe(0);
  expect(await active(claimed)).toBe(1);
  await expect.poll(() => cluster.sql`select from device_authorizations`).toHaveLength(0);
});
