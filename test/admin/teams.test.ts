import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { ownerWithApp } from "../support/owner.ts";
import { signIn } from "../support/sign-in.ts";
import { invalid, NOT_FOUND, times } from "../support/spec.ts";
import { accept, member } from "../support/team.ts";

const cluster = useCluster();
const deedsOf = async ({ person, path }) =>
  (await person.get(`${path}/team/audit?limit=100`)).body.data
    .map(({ actor, action }) => `${actor.split(/[ @]/)[0]} ${action}`)
    .reverse();

test("an invitation works once, and its guest can make nothing of their own", async () => {
  const owner = await ownerWithApp(cluster);
  const { url } = (await owner.person.post(`${owner.path}/team/invites`, { role: "staff" })).body;
  const tries = await times(3, () => accept(cluster, url, "Sam"));
  const [sam, ...others] = tries.filter(({ user }) => user);
  expect(others).toEqual([]);
  expect((await sam.get("/apps")).body.data).toMatchObject([{ app: { id: owner.id }, role: "staff" }]);
  expect((await sam.post("/apps", { name: "Mine" })).status).toBe(403);
  expect(
    (await sam.post("/apps", { name: "Theirs", account: (await sam.get(owner.path)).body.app.account })).status,
  ).toBe(403);
  expect((await member(cluster, await ownerWithApp(cluster), "staff", sam)).status).toBe(403);
});

test("an invitation ends after a week, when it is withdrawn, and with its maker's role", async () => {
  const owner = await ownerWithApp(cluster);
  const second = await member(cluster, owner, "owner");
  const invite = async (by) => (await by.post(`${owner.path}/team/invites`, { role: "owner" })).body.url;
  const withdrawn = await invite(owner.person);
  await owner.person.delete(
    `${owner.path}/team/invites/${(await owner.person.get(`${owner.path}/team`)).body.invites[0].id}`,
  );
  const [theirs, late] = [await invite(second), await invite(owner.person)];
  await owner.person.patch(`${owner.path}/team/members/${second.user.id}`, { role: "staff" });
  for (const url of [withdrawn, theirs]) expect(await accept(cluster, url, "Eve")).toMatchObject(NOT_FOUND);
  cluster.clock.advance({ days: 8 });
  expect(await accept(cluster, late, "Eve")).toMatchObject(NOT_FOUND);
});

test("staff take a chat and write under their own name", async () => {
  const owner = await ownerWithApp(cluster);
  const { bot, app } = await cluster.liveApp(owner);
  await cluster.person(bot.username).say("Help");
  const { id } = (await app.nextEvent("message.received")).conversation;
  const sam = await member(cluster, owner, "staff");
  const path = `${owner.path}/live/v1/conversations/${id}`;
  const takenBy = async () => (await owner.person.get(`${owner.path}/live/inbox/${id}`)).body.taken_by;
  await sam.patch(path, { control: "human" });
  expect(await takenBy()).toBe("Sam");
  const { body } = await sam.post(`${path}/messages`, { content: "Here", author: "human", author_name: "The boss" });
  expect((await app.outcome(body.id)).author_name).toBe("Sam");
  await sam.patch(path, { control: "agent" });
  expect(await takenBy()).toBeUndefined();
  await sam.patch(path, { control: "human" });
  await owner.person.delete(`${owner.path}/team/members/${sam.user.id}`);
  expect(await takenBy()).toBeUndefined();
});

test.each(["removal", "demotion"])(
  "a %s ends open waits and the key of their sign-in, and leaves the app's keys",
  async (kind) => {
    const owner = await ownerWithApp(cluster);
    const dev = await member(cluster, owner, "developer", await signIn(cluster));
    const { key: made } = (await dev.post(`${owner.path}/live/keys`)).body;
    const { user_code, device_code } = (await cluster.client().post("/v1/device/authorizations", {})).body;
    await dev.post("/device/approve", { user_code, app: owner.id });
    const { key: own } = (await cluster.client().post("/v1/device/token", { device_code })).body;
    const stream = await cluster.client(own).stream();
    const waiting = dev.get(`${owner.path}/live/v1/events?wait=30`);
    const path = `${owner.path}/team/members/${dev.user.id}`;
    await (kind === "removal" ? owner.person.delete(path) : owner.person.patch(path, { role: "staff" }));
    expect((await waiting).status).toBe(kind === "removal" ? 404 : 403);
    expect((await stream.closed).code).toBe(4401);
    expect((await cluster.client(made).get("/v1/app")).status).toBe(200);
  },
);

test("a team keeps an owner, and a founder who leaves keeps nothing of it", async () => {
  const owner = await ownerWithApp(cluster);
  const founder = `${owner.path}/team/members/${owner.person.user.id}`;
  expect(await owner.person.delete(founder)).toMatchObject(invalid("role"));
  const heir = await member(cluster, owner, "owner");
  expect((await heir.delete(founder)).status).toBe(200);
  const { app } = (await owner.person.post("/apps", { name: "New start" })).body;
  const idsFor = async (person) => (await person.get("/apps")).body.data.map(({ app }) => app.id);
  expect([await idsFor(owner.person), await idsFor(heir)]).toEqual([[app.id], [owner.id]]);
});

test("an owner's link signs a guest in again, and nobody who has a sign-in of their own", async () => {
  const owner = await ownerWithApp(cluster);
  const [guest, other] = [
    await member(cluster, owner, "staff"),
    await member(cluster, owner, "staff", await signIn(cluster)),
  ];
  const linkFor = ({ user }) => owner.person.post(`${owner.path}/team/members/${user.id}/link`);
  expect(await linkFor(other)).toMatchObject(NOT_FOUND);
  expect((await accept(cluster, (await linkFor(guest)).body.url, "Anyone")).user).toEqual(guest.user);
  await owner.person.delete(`${owner.path}/team/members/${guest.user.id}`);
  expect((await guest.get("/apps")).status).toBe(401);
});

test("an operator who invites to an app of nobody's keeps it", async () => {
  const [{ id }, person] = [await cluster.operatorApp(), await signIn(cluster, undefined, { operator: true })];
  await member(cluster, { person, path: `/apps/${id}` }, "staff");
  expect((await person.get(`/apps/${id}/team`)).body.members.map(({ role }) => role)).toEqual(["owner", "staff"]);
});

test("the audit list says who did what", async () => {
  const owner = await ownerWithApp(cluster);
  const dev = await member(cluster, owner, "developer", "Dee");
  const [live, bot] = [`${owner.path}/live`, await cluster.newBot()];
  const { id, scopes } = (await dev.post(`${live}/keys`, { scopes: ["send", "read"] })).body;
  expect(scopes).toEqual(["read", "send"]);
  await dev.delete(`${live}/keys/${id}`);
  await dev.post(`${live}/v1/senders`, { channel: "telegram", bot_token: bot.token });
  await cluster.person(bot.username).say("Hello");
  const { contact } = (await owner.live.nextEvent("message.received")).conversation;
  await dev.get(`${live}/v1/contacts/${contact}/export`);
  await owner.live.delete(`/v1/contacts/${contact}`);
  expect((await deedsOf(owner)).slice(3)).toEqual([
    "Dee member.joined",
    "Dee key.created",
    "Dee key.revoked",
    "Dee sender.connected",
    "Dee contact.exported",
    "The contact.erased",
  ]);
});
