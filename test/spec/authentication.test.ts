import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { forbidden, placesHolding, rawRequest, refusal } from "../support/spec.ts";

const cluster = useCluster();
const UNAUTHENTICATED = refusal(401, "authentication");
/** An api trusts what it has read about a key for this long. */
const outliveKeyCache = () => cluster.clock.advance({ seconds: 5 });

describe("401 authentication", () => {
  test("a missing key is pointed to the call that gives one", async () => {
    expect(await cluster.client().get("/v1/app")).toMatchObject({
      ...refusal(401, "authentication", { hint: expect.stringContaining("POST /v1/sandbox/keys") }),
      headers: { "www-authenticate": "Bearer" },
    });
  });

  test.each([
    ["no scheme", (key) => key],
    ["no key", () => "Bearer"],
    ["another scheme", (key) => `Basic ${key}`],
    ["quotes", (key) => `Bearer "${key}"`],
    ["a space inside", (key) => `Bearer ${key.slice(0, 20)} ${key.slice(20)}`],
    ["the scheme twice", (key) => `Bearer Bearer ${key}`],
    ["a character missing", (key) => `Bearer ${key.slice(0, -1)}`],
    ["the other mode's prefix", (key) => `Bearer ${key.replace("test", "live")}`],
    ["a carriage return after the key", (key) => `Bearer ${key}\r`],
    ["a line feed after the key", (key) => `Bearer ${key}\n`],
    ["a line feed inside the key", (key) => `Bearer ${key.slice(0, 20)}\n${key.slice(20)}`],
  ])("a header with %s", async (_, header) => {
    const { key } = await cluster.sandboxApp();
    const answer = await rawRequest(cluster.url, "GET /v1/app", [`Authorization: ${header(key)}`]);
    expect(answer).toMatchObject(UNAUTHENTICATED);
    expect(answer.headers).toHaveProperty("ratelimit-limit");
    expect(JSON.stringify(answer)).not.toContain(key.slice(8, 20));
  });

  test.each(["key", "api_key", "access_token"])("a key in the query string, as %s", async (name) => {
    const { key } = await cluster.sandboxApp();
    expect(await cluster.client().get(`/v1/app?${name}=${key}`)).toMatchObject(UNAUTHENTICATED);
  });

  test("a claim token is no key", async () => {
    const { created } = await cluster.sandboxApp();
    expect(await cluster.client(created.claim_token).get("/v1/app")).toMatchObject(UNAUTHENTICATED);
  });

  test("a revoked key does nothing, and the app's other key goes on", async () => {
    const { id, test: app, live } = await cluster.operatorApp("Before");
    expect((await app.get("/v1/app")).status).toBe(200);
    await cluster.sql`update api_keys set revoked_at = now() where app_id = ${id} and not livemode`;
    outliveKeyCache();
    expect(await app.patch("/v1/app", { name: "After" })).toMatchObject(UNAUTHENTICATED);
    expect((await live.get("/v1/app")).body.app.name).toBe("Before");
  });

  test("a deleted app's keys", async () => {
    const { id, test: app, live } = await cluster.operatorApp();
    await cluster.sql`update apps set status = 'deleted' where id = ${id}`;
    for (const client of [app, live]) expect(await client.get("/v1/app")).toMatchObject(UNAUTHENTICATED);
  });

  test("a sandbox key expires after 7 days, and an operator's does not", async () => {
    const app = await cluster.sandboxApp();
    const { conversation } = await cluster.join(app);
    const operator = await cluster.operatorApp();
    cluster.clock.advance({ days: 7, minutes: -1 });
    expect((await app.get("/v1/app")).status).toBe(200);

    cluster.clock.advance({ minutes: 1 });
    const expired = refusal(401, "authentication", { channel_code: "sandbox_key_expired" });
    expect(await app.get("/v1/app")).toMatchObject(expired);
    expect(await app.send(conversation, "Too late")).toMatchObject(expired);
    expect(await cluster.sql`select from messages where conversation_id = ${conversation}`).toHaveLength(0);
    expect((await operator.test.get("/v1/app")).status).toBe(200);
  });

  test("the key is judged before the body", async () => {
    expect(await cluster.client().post("/v1/messages", "{")).toMatchObject(UNAUTHENTICATED);
  });

  test("a bad key does not keep anyone from getting a sandbox key", async () => {
    expect((await cluster.client("fk_test_unknown").post("/v1/sandbox/keys")).status).toBe(201);
  });
});

test("a suspended app's keys get 403 until it is resumed", async () => {
  const { id, test: app, live } = await cluster.operatorApp();
  await cluster.sql`update apps set status = 'suspended' where id = ${id}`;
  for (const client of [app, live]) expect(await client.get("/v1/app")).toMatchObject(forbidden("app_suspended"));
  await cluster.sql`update apps set status = 'active' where id = ${id}`;
  outliveKeyCache();
  expect((await live.get("/v1/app")).status).toBe(200);
});

test("a key belongs to one app and to the mode that its prefix names", async () => {
  const { id, test: app, live } = await cluster.operatorApp();
  expect([app.key, live.key].map((key) => key.slice(0, 8))).toEqual(["fk_test_", "fk_live_"]);
  expect((await app.get("/v1/app")).body).toMatchObject({ app: { id }, livemode: false, api_key: { mode: "test" } });
  expect((await live.get("/v1/app")).body).toMatchObject({ app: { id }, livemode: true, api_key: { mode: "live" } });
});

test("keys, claim tokens and bot tokens are stored nowhere in the clear", async () => {
  const { body } = await cluster.client().post("/v1/sandbox/keys", {}, { "idempotency-key": "once" });
  const { app, bot } = await cluster.liveApp();
  await app.post("/v1/senders", { channel: "telegram", bot_token: bot.token }, { "idempotency-key": "once" });
  expect((await cluster.client(body.key).get("/v1/app")).text).not.toContain(body.key);
  expect(await placesHolding(cluster, [body.key, body.claim_token, app.key, bot.token])).toEqual([]);
  expect(await placesHolding(cluster, [body.api_key.id])).toContain("api_keys");
});
