import { AppSummary, ClusterState, OperatorApp, OperatorLine } from "@switchboard/shared/contract/admin";
import * as v from "valibot";
import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { formWith, png } from "../support/files.ts";
import { ownerWithApp } from "../support/owner.ts";
import { signIn } from "../support/sign-in.ts";
import { extraApi } from "../support/spec.ts";

// The periodic check of a stream's key never comes.
const cluster = useCluster({ timing: { streamCheckMs: 3_600_000 } });
const signInOperator = () => signIn(cluster, undefined, { operator: true });

test("a person's apps share one allowance, which a reply from the dashboard spends", async () => {
  const { person, path, id, test: agent } = await ownerWithApp(cluster);
  const second = v.parse(AppSummary, (await person.post("/apps", { name: "  Second " })).body);
  expect(second).toMatchObject({ app: { name: "Second" }, status: "active", allowance: { tier: "signed_in" } });

  const chat = await cluster.join(agent);
  const reply = () =>
    person.post(
      `${path}/test/v1/conversations/${chat.conversation}/messages`,
      { content: "Hello" },
      { "idempotency-key": "once" },
    );
  const sent = await reply();
  expect(await agent.outcome(sent.body.id)).toMatchObject({ status: "sent" });
  expect((await reply()).body.id).toBe(sent.body.id);

  const { data } = (await person.get("/apps")).body;
  expect(data.map(({ app, allowance }) => [app.id, allowance.messages.used])).toEqual([
    [second.app.id, 1],
    [id, 1],
  ]);
  for (const elsewhere of [`${path}/live`, `/apps/${second.app.id}/test`]) {
    expect((await person.get(`${elsewhere}/v1/messages/${sent.body.id}`)).status).toBe(404);
    expect((await person.get(`${elsewhere}/inbox/${chat.conversation}`)).status).toBe(404);
  }
});

test("the limit on apps is exact in a race, and deleting one makes room", async () => {
  const person = await signIn(cluster);
  expect((await person.post("/apps", { name: " " })).body.error.param).toBe("name");
  const make = () => person.post("/apps", { name: "One more" });
  for (let made = 0; made < 17; made++) await make();
  const answers = await Promise.all(Array.from({ length: 6 }, make));
  expect(answers.map(({ status }) => status).sort()).toEqual([201, 201, 201, 400, 400, 400]);
  expect(answers.find(({ status }) => status === 400).body.error.message).toContain("20 apps");
  await person.delete(`/apps/${answers.find(({ status }) => status === 201).body.app.id}`);
  expect((await make()).status).toBe(201);
});

test("settings and files work through the public routes", async () => {
  const { person, path, test: agent } = await ownerWithApp(cluster);
  await person.patch(`${path}/test/v1/app`, { name: "Renamed" });
  expect((await agent.get("/v1/app")).body.app.name).toBe("Renamed");

  const { body: file } = await person.post(`${path}/test/v1/files`, formWith(png()));
  const { location } = (await person.get(`${path}/test/v1/files/${file.id}`)).headers;
  expect(location).toMatch(/^\/downloads\//);
  expect((await fetch(cluster.url + location)).headers.get("content-type")).toBe("image/png");
});

test("revoking a key closes its streams in every process, and no others", async () => {
  const { person, path, test: agent, live } = await ownerWithApp(cluster);
  const other = await extraApi(cluster);
  const streams = [await agent.stream(), await other.client(agent.key).stream()];
  const spared = await live.stream();
  expect((await person.delete(`${path}/test/keys/${live.keyId}`)).status).toBe(404);

  const { body: revoked } = await person.delete(`${path}/test/keys/${agent.keyId}`);
  expect((await agent.get("/v1/app")).status).toBe(401);
  for (const { closed } of streams) expect((await closed).code).toBe(4401);
  expect(spared.socket.readyState).toBe(spared.socket.OPEN);

  const list = await person.get(`${path}/test/keys`);
  expect(list.body.data).toEqual([{ ...revoked, last4: agent.key.slice(-4), revoked_at: expect.any(String) }]);
  expect(list.text).not.toContain(agent.key);
});

test("deleting an app ends its keys, streams and senders", async () => {
  const { person, path, live } = await ownerWithApp(cluster);
  const connection = { channel: "telegram", bot_token: (await cluster.newBot()).token };
  const { body: sender } = await person.post(`${path}/live/v1/senders`, connection);
  const stream = await live.stream();
  expect((await person.delete(path)).body.status).toBe("deleted");
  expect((await stream.closed).code).toBe(4401);
  expect((await person.get(path)).status).toBe(404);
  expect(await cluster.sql`select status from senders where id = ${sender.id}`).toEqual([{ status: "banned" }]);
});

test("an operator finds, suspends and resumes an app", async () => {
  const operator = await signInOperator();
  const { person, id, path, live } = await ownerWithApp(cluster, "Équipe (100%)");
  const unclaimed = await cluster.sandboxApp();
  const find = async (query) => (await operator.get(`/operator/apps?${new URLSearchParams(query)}`)).body.data;
  for (const query of [
    { q: "équipe (1" },
    { q: person.user.email },
    { q: id },
    { after: unclaimed.created.app.id, limit: 1 },
  ]) {
    expect(v.parse(v.array(OperatorApp), await find(query))).toMatchObject([
      { app: { id }, owner: { email: person.user.email } },
    ]);
  }
  expect((await find({ limit: 1 }))[0]).not.toHaveProperty("owner");

  const stream = await live.stream();
  await operator.post(`/operator/apps/${id}/suspend`);
  expect((await stream.closed).code).toBe(4403);
  expect((await person.get(path)).body.status).toBe("suspended");
  await operator.post(`/operator/apps/${id}/resume`);
  expect((await live.get("/v1/app")).status).toBe(200);

  await person.delete(path);
  expect((await operator.post(`/operator/apps/${id}/resume`)).status).toBe(404);
});

test("a key revoked while its app is suspended stays dead when the app is resumed", async () => {
  const operator = await signInOperator();
  const { person, id, path, live, test: agent } = await ownerWithApp(cluster);
  await operator.post(`/operator/apps/${id}/suspend`);
  const [leaked] = (await person.get(`${path}/live/keys`)).body.data;
  expect((await person.delete(`${path}/live/keys/${leaked.id}`)).status).toBe(200);
  await operator.post(`/operator/apps/${id}/resume`);
  expect([(await live.get("/v1/app")).status, (await agent.get("/v1/app")).status]).toEqual([401, 200]);
});

test("an operator connects and disconnects a line, and sees the workers", async () => {
  const operator = await signInOperator();
  const { id: app, live } = await ownerWithApp(cluster);
  const { url, password } = await cluster.simulate("POST", "/lines", {});
  const connect = (more) => operator.post("/operator/lines", { url, password, ...more });
  expect((await connect({ can_start: true })).body.error.param).toBe("can_start");
  expect((await connect({ app: "app_unknown" })).body.error.param).toBe("app");
  expect((await connect({ app, password: "wrong" })).body.error.param).toBe("password");

  const line = v.parse(OperatorLine, (await connect({ app, can_start: true })).body);
  expect((await live.get(`/v1/senders/${line.id}`)).body.can_start).toBe(true);
  expect((await operator.get("/operator/lines")).body.data).toMatchObject([{ id: line.id, app }]);
  expect((await operator.delete(`/operator/lines/${line.id}`)).body.status).toBe("banned");

  const { workers } = v.parse(ClusterState, (await operator.get("/operator/cluster")).body);
  expect(workers).toContainEqual({ role: "gate", count: 1 });
});
