import { once } from "node:events";
import { Agent, createServer, get } from "node:http";
import { connect } from "node:net";
import { UPLOAD_BYTES_PER_DAY } from "@switchboard/shared/contract/limits";
import Fastify from "fastify";
import { expect, onTestFinished, test } from "vitest";
import { limitConnections } from "../../apps/api/src/http/connections.ts";
import { limitOpenRoutes } from "../../apps/api/src/http/open-routes.ts";
import * as limits from "../../apps/api/src/limits.ts";
import { startWaits } from "../../apps/api/src/services/waits.ts";
import { IDLE_FRAMES } from "../../apps/api/src/stream/floods.ts";
import { useCluster } from "../support/cluster.ts";
import { hear } from "../support/deliveries.ts";
import { png, upload } from "../support/files.ts";
import { freezeClock, refusal, tally, times } from "../support/spec.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });
const tooMany = (channel_code) => refusal(429, "rate_limited", { channel_code, retry_after: expect.any(Number) });

test("waits are bounded by key, app and process, and the last places go to apps that hold few", () => {
  const waits = startWaits(cluster.runtime, { perKey: 3, perApp: 4, crowded: 6, few: 1, perProcess: 8 });
  onTestFinished(waits.stop);
  const held = [];
  function fill(app_id, id) {
    for (let count = 0; ; count++) {
      try {
        held.push(waits.begin({ scope: { app_id }, pass: { id, check: async () => {} } }, 0));
      } catch ({ refusal }) {
        return [count, refusal.type];
      }
    }
  }
  expect([fill("a", "a1"), fill("a", "a2")]).toEqual([
    [3, "rate_limited"],
    [1, "rate_limited"],
  ]);
  expect(["b", "c", "d", "e"].map((app) => fill(app, app)[0])).toEqual([2, 1, 1, 0]);
  for (const wait of held) wait.end();
  expect(fill("e", "e")).toEqual([3, "rate_limited"]);
});

test("a key that has used its waits up is refused at once, and still served without one", async () => {
  const { app, person } = await cluster.chat();
  const other = await cluster.sandboxApp();
  // Each counts as 60 waits, so that the test needs few connections.
  const heavy = '{"wait": 50, "merge_window_ms": 0}'.padEnd(59 * limits.WAIT_BYTES);
  const claims = Array.from({ length: limits.WAITS.perKey / 60 + 1 }, () => app.post("/v1/turns/claim", heavy));
  expect(await Promise.race(claims)).toMatchObject(tooMany("too_many_waits"));
  expect(await app.get("/v1/events?wait=1")).toMatchObject(tooMany("too_many_waits"));
  expect((await app.get("/v1/events")).status).toBe(200);
  expect((await other.get("/v1/events?wait=1")).status).toBe(200);
  await person.say("Hi");
  await Promise.any(claims.map(async (claim) => expect((await claim).status).toBe(200)));
  expect((await app.get("/v1/events?wait=1")).status).toBe(200);
  await cluster.sql`update apps set status = 'deleted' where join_code = ${app.joinCode}`;
  await Promise.all(claims);
});

test.each([
  ["invalid frames", (socket) => socket.send("{")],
  ["ping frames", (socket) => socket.send('{"type": "ping"}')],
  ["WebSocket pings", (socket) => socket.ping()],
  ["WebSocket pongs", (socket) => socket.pong()],
])("a flood of %s closes the stream, and connecting again gains nothing", async (_, send) => {
  freezeClock(cluster);
  const { test: app, live } = await cluster.operatorApp();
  const flooded = await app.stream();
  for (let count = 0; count < 3 * IDLE_FRAMES; count++) send(flooded.socket);
  await flooded.closed;
  for (const stream of [flooded, await app.stream()]) {
    expect((await stream.closed).code).toBe(4429);
    expect(stream.frames.all.at(-1).error).toMatchObject({ channel_code: "too_many_frames", retry_after: 10 });
  }
  expect(flooded.frames.all.length).toBeLessThanOrEqual(IDLE_FRAMES + 2);
  async function ping(client) {
    const stream = await client.stream();
    stream.send({ type: "ping", ref: 1 });
    return (await stream.answer(1)).type;
  }
  expect(await ping(live)).toBe("pong");
  cluster.clock.advance({ seconds: 10 });
  expect(await ping(app)).toBe("pong");
});

test("forged calls to /hooks/ are limited, and the vendor's calls from the same network still pass", async () => {
  const { app, sender, person } = await cluster.numberChat();
  freezeClock(cluster);
  const forge = (id) => fetch(`${cluster.url}/hooks/whatsapp/${id}`, { method: "POST", body: "{}" });
  for (let count = 0; count <= limits.REFUSED_HOOKS_PER_MINUTE; count += 10) await times(10, () => forge("snd_1"));
  expect(tally([await forge(sender.id), await forge("snd_2")])).toEqual({ 429: 2 });
  expect((await hear(app, person, "Still here")).data.message.content.text).toBe("Still here");
  cluster.clock.advance({ minutes: 1 });
  expect((await forge(sender.id)).status).toBe(403);
});

test("a flood of health checks is refused, and a probe from the same network is not", async () => {
  const server = Fastify({ forceCloseConnections: true });
  onTestFinished(() => server.close());
  server.setErrorHandler(({ refusal }, _, reply) => reply.code(429).send(refusal));
  limitOpenRoutes(server, { clock: { now: () => 0 } }, (scope) => scope.get("/", () => "ok"), 5);
  const url = await server.listen({ host: "127.0.0.1", port: 0 });
  const ask = (agent) => new Promise((done) => get(url, { agent }, (it) => done({ status: it.resume().statusCode })));
  const oneConnection = new Agent({ keepAlive: true, maxSockets: 1 });
  const served = 5 + limits.OPEN_REQUESTS_PER_CONNECTION;
  expect(tally(await times(served + 3, () => ask(oneConnection)))).toEqual({ 200: served, 429: 3 });
  expect(await ask(false)).toEqual({ status: 200 });
});

test("one connection too many closes the longest unused, and never one that is in use", async () => {
  const server = createServer();
  onTestFinished(() => server.close().closeAllConnections());
  limitConnections(server, 2);
  await once(server.listen(0, "127.0.0.1"), "listening");
  async function open(isUsed) {
    const client = connect(server.address().port, "127.0.0.1").on("error", () => {});
    const [accepted] = await once(server, "connection");
    if (isUsed && client.write("GET / HTTP/1.1\r\nHost: test\r\n\r\n")) await once(server, "request");
    return accepted;
  }
  const sockets = [await open(true), await open(false), await open(true), await open(false)];
  expect(sockets.map(({ destroyed }) => destroyed)).toEqual([false, true, false, true]);
});

test("an account's uploads of a day are bounded over its modes, and cost no other account anything", async () => {
  const [owner, other] = [await cluster.operatorApp(), await cluster.operatorApp()];
  const gibibytes = UPLOAD_BYTES_PER_DAY / 2 ** 30;
  await times(gibibytes - 1, () => upload(owner.test, png()));
  const inflate = () => cluster.sql`update files set size_bytes = ${2 ** 30} where app_id = ${owner.id}`;
  await inflate();
  expect((await upload(owner.live, png())).status).toBe(201);
  await inflate();
  expect(await upload(owner.live, png())).toMatchObject(tooMany("upload_limit"));
  expect((await upload(other.live, png())).status).toBe(201);
  cluster.clock.advance({ days: 1 });
  expect((await upload(owner.live, png())).status).toBe(201);
});
