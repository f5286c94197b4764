import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { anId, aTime, invalid } from "../support/spec.ts";

const cluster = useCluster();
const create = (body) => cluster.client().post("/v1/sandbox/keys", body);

describe("POST /v1/sandbox/keys", () => {
  test("gives an app with a test key, a claim token, an allowance and the sandbox senders", async () => {
    const { status, headers, body } = await create();
    const { key, api_key, account, app, claim_token } = body;
    expect([status, headers["cache-control"]]).toEqual([201, "no-store"]);
    expect(body).toEqual({
      key: expect.stringMatching(/^fk_test_\w{20,}$/),
      api_key: {
        id: anId("key"),
        mode: "test",
        last4: key.slice(-4),
        scopes: ["read", "send", "staff", "manage"],
        created_at: aTime,
        expires_at: aTime,
      },
      account: { id: anId("acct"), name: expect.any(String), plan: "free", created_at: aTime },
      app: {
        id: anId("app"),
        account: account.id,
        name: "Sandbox app",
        api_version: "2026-11-01",
        settings: { transcription: false, auto_read: false, inbound_edits: false },
        sandbox_join_code: expect.stringMatching(/^[a-z]+-[a-z]+-\d+$/),
        created_at: aTime,
      },
      allowance: {
        tier: "anonymous",
        scope: "app",
        channels: ["telegram"],
        contacts: { limit: 1, used: 0 },
        messages_per_contact: 50,
        messages: { limit: 50, used: 0, remaining: 50 },
        upgrade: expect.any(String),
        expires_at: api_key.expires_at,
      },
      claim_token: expect.stringMatching(/^fct_\w{20,}$/),
      claim_url: expect.stringMatching(`^${cluster.url}/.*${claim_token}`),
      senders: (await cluster.client(key).get("/v1/senders")).body.data,
    });
    expect(Date.parse(api_key.expires_at) - Date.parse(api_key.created_at)).toBe(7 * 86_400_000);
    expect(body.senders).toMatchObject([
      {
        id: anId("snd"),
        channel: "telegram",
        kind: "shared",
        livemode: false,
        join_code: app.sandbox_join_code,
        address: { link: expect.stringContaining(app.sandbox_join_code) },
      },
    ]);
  });

  test("makes a new app each time", async () => {
    const [a, b] = [(await create()).body, (await create()).body];
    const own = ({ key, claim_token, app }) => [key, claim_token, app.id, app.account, app.sandbox_join_code];
    expect(new Set([...own(a), ...own(b)]).size).toBe(10);
  });

  test("takes a name of at most 80 characters", async () => {
    expect((await create({ name: "🙂".repeat(80) })).body.app.name).toBe("🙂".repeat(80));
    expect((await create({ name: null })).body.app.name).toBe("Sandbox app");
    for (const name of ["x".repeat(81), 42]) expect(await create({ name })).toMatchObject(invalid("name"));
  });
});

describe("/v1/app", () => {
  test("shows what the key was made with, less the secrets", async () => {
    const client = await cluster.sandboxApp();
    const { account, app, api_key, allowance } = client.created;
    expect((await client.get("/v1/app")).body).toEqual({ account, app, api_key, allowance, livemode: false });
  });

  test("shows no allowance and no expiry for an operator's app", async () => {
    const { body } = await (await cluster.operatorApp()).test.get("/v1/app");
    expect(Object.keys(body).sort()).toEqual(["account", "api_key", "app", "livemode"]);
    expect(body.api_key).not.toHaveProperty("expires_at");
  });

  test("PATCH changes what it names and keeps the rest, for both modes", async () => {
    const { test: app, live } = await cluster.operatorApp();
    await app.patch("/v1/app", { name: "Renamed", settings: { auto_read: true, transcription: true } });
    await app.patch("/v1/app", {});
    const answer = await live.patch("/v1/app", { name: null, settings: { transcription: false, auto_read: null } });
    expect(answer).toMatchObject({
      status: 200,
      body: { app: { name: "Renamed", settings: { auto_read: true, transcription: false, inbound_edits: false } } },
    });
    expect((await live.get("/v1/app")).body).toEqual(answer.body);
  });

  test.each([
    [{ name: " " }, "name"],
    [{ name: "x".repeat(81) }, "name"],
    [{ settings: [] }, "settings"],
    [{ settings: { auto_read: "yes" } }, "settings.auto_read"],
    [{ settings: { colour: true } }, "settings.colour"],
    [{ api_version: "2026-11-01" }, "api_version"],
  ])("PATCH refuses %j", async (body, param) => {
    expect(await (await cluster.sandboxApp()).patch("/v1/app", body)).toMatchObject(invalid(param));
  });
});

test("an app's name is one line, with nothing in it that a terminal would obey", async () => {
  const name = " Shop\r\nbot\u001b[32m ";
  const { body } = await cluster.client().post("/v1/sandbox/keys", { name });
  expect(body.app.name).toBe("Shop bot\uFFFD[32m");
  expect((await cluster.client(body.key).patch("/v1/app", { name })).body.app.name).toBe(body.app.name);
});
