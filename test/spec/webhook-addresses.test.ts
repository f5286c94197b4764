import { parseSettings } from "@switchboard/channels/settings";
import { createAddressPolicy } from "@switchboard/shared/util/addresses";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkWebhookAddress } from "../../apps/api/src/webhooks/url.ts";
import { useCluster } from "../support/cluster.ts";
import { subscribeForTest } from "../support/deliveries.ts";
import { startReceiver } from "../support/receiver.ts";
import { extraApi } from "../support/spec.ts";
import { stubDns } from "../support/stub-dns.ts";

// Addresses off loopback meet only the two functions that connect to nothing.

const LOOPBACK_SPELLINGS = ["127.0.0.1", "127.1", "2130706433", "0x7f000001", "0177.0.0.1", "[::ffff:127.0.0.1]"];
const allowance = (WEBHOOK_ALLOW_PRIVATE) => parseSettings({ WEBHOOK_ALLOW_PRIVATE }).webhookAllowPrivate;

describe("the address policy", () => {
  test.each([
    ["loopback", ["127.0.0.1", "127.255.255.254", "::1"]],
    ["unspecified", ["0.0.0.0", "0.1.2.3", "::"]],
    ["private", ["10.0.0.1", "172.16.0.1", "172.31.255.255", "192.168.1.1", "fc00::1", "fd12::1", "fec0::1"]],
    ["link-local", ["169.254.0.1", "fe80::1", "fe80::1%eth0"]],
    ["carrier-grade NAT", ["100.64.0.1", "100.127.255.255"]],
    ["reserved", ["192.0.0.1", "192.0.2.1", "198.18.0.1", "240.0.0.1", "255.255.255.255", "2001:db8::1"]],
    ["multicast", ["224.0.0.1", "ff02::1"]],
    ["wrapped in IPv6", ["::ffff:10.0.0.1", "::ffff:a00:1", "::a00:1", "64:ff9b::a00:1", "2002:a00:1::", "2001::1"]],
    ["no address at all", ["", "agent.test"]],
  ])("refuses what is %s", (_, addresses) => {
    expect(addresses.filter(createAddressPolicy(allowance(undefined)))).toEqual([]);
  });

  test("allows the public addresses next to those ranges", () => {
    const addresses = ["11.0.0.1", "172.15.255.255", "172.32.0.1", "100.128.0.1", "::ffff:11.0.0.1", "2a00::1"];
    expect(addresses.filter(createAddressPolicy(allowance("false")))).toEqual(addresses);
  });

  test("a list adds its ranges and single addresses, and no others", () => {
    const isAllowed = createAddressPolicy(allowance("10.1.0.0/16, fd00::/16, 192.168.0.7"));
    const inside = ["10.1.2.3", "::ffff:10.1.2.3", "fd00::1", "192.168.0.7", "11.0.0.1"];
    const outside = ["10.2.0.1", "fd01::1", "192.168.0.8", "127.0.0.1"];
    expect([...inside, ...outside].filter(isAllowed)).toEqual(inside);
  });
});

describe("the check when a URL is saved", () => {
  const refused = (host, allowed = "false") =>
    checkWebhookAddress(`http://${host}/hook`, allowance(allowed)).then(
      () => undefined,
      (error) => error.refusal.param,
    );

  test.each([
    ...LOOPBACK_SPELLINGS,
    ...["127.0.0.1.", "%31%32%37.0.0.1", "１２７。０。０。１", "[::1]", "[0:0:0:0:0:0:0:1]", "0", "[::]"],
    ...["localhost", "LOCALHOST.", "agent.localhost:8080"],
    ...["10.1", "167772161", "0xa.0.0.1", "012.0.0.1", "0300.0250.1.1", "169.254.1", "[::FFFF:A00:1]", "[fd00::1]:443"],
  ])("refuses %s", async (host) => {
    stubDns();
    expect(await refused(host)).toBe("url");
  });

  test("judges a name by its addresses, and lets one pass that has none yet", async () => {
    stubDns({ "inner.test": ["10.0.0.1", "fd00::1"], "outer.test": ["11.0.0.1"] });
    expect(await refused("inner.test")).toBe("url");
    expect(await refused("inner.test", "172.16.0.0/12")).toBe("url");
    expect(await refused("inner.test", "10.0.0.0/8")).toBeUndefined();
    expect(await refused("outer.test")).toBeUndefined();
    expect(await refused("newRows.test")).toBeUndefined();
  });
});

describe("with listeners on loopback", () => {
  const cluster = useCluster({ roles: ["poller", "gate", "api"] });

  async function startDispatcher(WEBHOOK_ALLOW_PRIVATE) {
    onTestFinished((await cluster.start("dispatcher", { WEBHOOK_ALLOW_PRIVATE })).stop);
  }

  /** A receiver that counts its connections, saved under another spelling of its host. */
  async function receiverAt(app, host, saver = app) {
    const hook = await subscribeForTest(app);
    const connections = [];
    hook.server.on("connection", (socket) => connections.push(socket));
    expect((await saver.patch(hook.path, { url: hook.url.replace("127.0.0.1", host) })).status).toBe(200);
    return { ...hook, connections };
  }

  async function expectNoConnection(hook) {
    const { status, attempts } = await hook.attempted(1);
    expect([status, attempts[0].failure]).toEqual(["pending", expect.stringMatching(/^private_address/)]);
    expect(hook.connections).toHaveLength(0);
  }

  test("creating or changing an endpoint to a private address is 400", async () => {
    const { test: app } = await cluster.operatorApp();
    const { path } = await subscribeForTest(app);
    const strict = (await extraApi(cluster, { WEBHOOK_ALLOW_PRIVATE: "false" })).client(app.key);
    const { url } = await startReceiver();
    const refusal = { status: 400, body: { error: { type: "invalid_request", param: "url" } } };
    expect(await strict.post("/v1/webhook_endpoints", { url })).toMatchObject(refusal);
    expect(await strict.patch(path, { url })).toMatchObject(refusal);
  });

  test("an address saved while it was allowed gets no connection once it is not, in any spelling", async () => {
    const { app, person } = await cluster.chat();
    await startDispatcher("false");
    const hooks = await Promise.all(LOOPBACK_SPELLINGS.map((host) => receiverAt(app, host)));
    await person.say("Hi");
    for (const hook of hooks) await expectNoConnection(hook);
  });

  test("a host that comes to resolve to loopback after it was saved gets no connection", async () => {
    const names = stubDns();
    const { app, person } = await cluster.chat();
    const strict = (await extraApi(cluster, { WEBHOOK_ALLOW_PRIVATE: "false" })).client(app.key);
    await startDispatcher("false");
    const hooks = [await receiverAt(app, "plain.test", strict), await receiverAt(app, "mapped.test", strict)];
    Object.assign(names, { "plain.test": ["127.0.0.1"], "mapped.test": ["::ffff:127.0.0.1"] });
    await person.say("Hi");
    for (const hook of hooks) await expectNoConnection(hook);
  });

  test("a list of ranges lets a connection through only if it covers the address", async () => {
    stubDns({ "agent.test": ["127.0.0.1"] });
    const { app, person } = await cluster.chat();
    const hooks = [await receiverAt(app, "127.0.0.1"), await receiverAt(app, "agent.test")];
    await startDispatcher("127.0.1.0/24");
    await person.say("Hi");
    for (const hook of hooks) await expectNoConnection(hook);

    await cluster.stopRole("dispatcher");
    await startDispatcher("127.0.0.0/24");
    cluster.clock.advance({ minutes: 1 });
    for (const hook of hooks) expect((await hook.ended()).status).toBe("delivered");
  });
});
