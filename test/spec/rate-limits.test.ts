import { beforeEach, describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { extraApi, forbidden, freezeClock, refusal, tally, times } from "../support/spec.ts";

const cluster = useCluster({ roles: ["api"], env: { KEY_REQUESTS_PER_MINUTE: "10", SANDBOX_KEYS_PER_HOUR: "3" } });
const limited = (seconds) => ({
  ...refusal(429, "rate_limited", { retry_after: seconds }),
  headers: { "retry-after": `${seconds}`, "ratelimit-remaining": "0" },
});
const usage = ({ headers }) => ["limit", "remaining", "reset"].map((name) => Number(headers[`ratelimit-${name}`]));

beforeEach(() => {
  cluster.clock.advance({ hours: 2 });
  freezeClock(cluster);
});

describe("a key's requests", () => {
  test("count down in the headers, errors included, and start afresh at the reset", async () => {
    const { live } = await cluster.operatorApp();
    expect(usage(await live.get("/v1/app"))).toEqual([10, 9, 60]);
    cluster.clock.advance({ seconds: 20 });
    expect(usage(await live.get("/v1/events?limit=0"))).toEqual([10, 8, 40]);
    expect(tally(await times(8, () => live.get("/v1/app")))).toEqual({ 200: 8 });
    expect(await live.patch("/v1/app", { name: "Refused" })).toMatchObject(limited(40));

    cluster.clock.advance({ seconds: 40 });
    const answer = await live.get("/v1/app");
    expect([answer.body.app.name, usage(answer)]).toEqual(["Test app", [10, 9, 60]]);
  });

  test("are counted exactly over two apis", async () => {
    const { live } = await cluster.operatorApp();
    const clients = [live, (await extraApi(cluster)).client(live.key)];
    expect(tally(await times(30, (index) => clients[index % 2].get("/v1/app")))).toEqual({ 200: 10, 429: 20 });
  });

  test("cost neither another key nor the network anything", async () => {
    const { live, test: other } = await cluster.operatorApp();
    await times(11, () => live.get("/v1/app"));
    expect(usage(await other.get("/v1/app"))).toEqual([10, 9, 60]);
    expect(usage(await cluster.client().get("/v1/app"))).toEqual([10, 9, 60]);
  });

  test("leave an idempotency key unused when they are refused", async () => {
    const { live } = await cluster.operatorApp();
    const body = { channel: "telegram", bot_token: (await cluster.newBot()).token };
    const connect = () => live.post("/v1/senders", body, { "idempotency-key": "once" });
    await times(10, () => live.get("/v1/app"));
    expect(await connect()).toMatchObject(limited(60));
    cluster.clock.advance({ seconds: 60 });
    expect((await connect()).status).toBe(201);
  });
});

test("requests without a valid key are limited by network, and valid keys there go on", async () => {
  const answers = await times(12, (index) => cluster.client(`fk_test_unknown${index}`).get("/v1/app"));
  expect(tally(answers)).toEqual({ 401: 10, 429: 2 });
  expect((await (await cluster.operatorApp()).live.get("/v1/app")).status).toBe(200);
});

describe("sandbox keys", () => {
  const create = (api, from = undefined) =>
    api.client().post("/v1/sandbox/keys", {}, from && { "x-forwarded-for": from });

  test("are limited per network and hour, over two apis", async () => {
    const apis = [cluster, await extraApi(cluster)];
    expect(tally(await times(6, (index) => create(apis[index % 2])))).toEqual({ 201: 3, 429: 3 });
    cluster.clock.advance({ minutes: 59 });
    expect(await create(cluster)).toMatchObject(limited(60));
    cluster.clock.advance({ minutes: 1 });
    expect((await create(cluster)).status).toBe(201);
  });

  test("are turned off by a limit of 0", async () => {
    const api = await extraApi(cluster, { SANDBOX_KEYS_PER_HOUR: "0" });
    expect(await create(api)).toMatchObject(forbidden("sandbox_keys_disabled"));
  });

  test("ignore X-Forwarded-For from anyone but a trusted proxy", async () => {
    const apis = [cluster, await extraApi(cluster, { TRUSTED_PROXIES: "192.0.2.0/24" })];
    const answers = await times(6, (index) => create(apis[index % 2], `203.0.113.${index}`));
    expect(tally(answers)).toEqual({ 201: 3, 429: 3 });
  });

  test.each([
    ["the address that the proxy saw", (index) => `198.51.100.${index}, 203.0.113.1`, "203.0.113.2"],
    ["an IPv6 /64", (index) => `2001:db8:0:1::${index + 1}`, "2001:db8:0:2::1"],
    ["the address without its port", (index) => `203.0.113.1:${5000 + index}`, "203.0.113.2:5000"],
    ["the /64 without brackets and port", (index) => `[2001:db8:0:1::1]:${5000 + index}`, "[2001:db8:0:2::1]"],
  ])("behind a trusted proxy, the network is %s", async (_, sameNetwork, another) => {
    const api = await extraApi(cluster, { TRUSTED_PROXIES: "127.0.0.1" });
    expect(tally(await times(4, (index) => create(api, sameNetwork(index))))).toEqual({ 201: 3, 429: 1 });
    expect((await create(api, another)).status).toBe(201);
  });
});
