import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { createKey } from "@switchboard/core/access/keys";
import { transact } from "@switchboard/shared/runtime/transaction";
import { expect, test } from "vitest";
import { post, toolCall } from "../mcp/support.ts";
import { useCluster } from "../support/cluster.ts";
import { hear } from "../support/deliveries.ts";
import { ownerWithApp } from "../support/owner.ts";
import { eventually, extraApi, forbidden, refusal } from "../support/spec.ts";
import { turnChat, turnsOf } from "../support/turns.ts";

const cluster = useCluster();
const UNAUTHENTICATED = refusal(401, "authentication");

const revoke = ({ key }) => cluster.sql`update api_keys set revoked_at = now() where last4 = ${key.slice(-4)}`;
const setStatus = ({ joinCode }, status) =>
  cluster.sql`update apps set status = ${status} where join_code = ${joinCode}`;

async function tool({ key }, name, args) {
  const response = await post(cluster.url, key, toolCall(name, args));
  return { status: response.status, body: await response.json() };
}

/** A streamed text that has begun and does not end by itself. */
function beginText(url, { key }, conversation) {
  const headers = { authorization: `Bearer ${key}` };
  const body = request(`${url}/v1/conversations/${conversation}/messages/stream`, { method: "POST", headers });
  body.on("error", () => {}).write("Once upon");
  const answer = once(body, "response").then(async ([it]) => ({ status: it.statusCode, body: await json(it) }));
  return { body, answer };
}

// The key is in the api's cache, so each wait is admitted whether it arrives just before the change or just after.
test.each([
  ["is revoked", revoke, UNAUTHENTICATED],
  ["belongs to an app that is suspended", (app) => setStatus(app, "suspended"), forbidden("app_suspended")],
  ["belongs to an app that is deleted", (app) => setStatus(app, "deleted"), UNAUTHENTICATED],
  [
    "expires",
    ({ key }) => cluster.sql`update api_keys set expires_at = now() - interval '1 s' where last4 = ${key.slice(-4)}`,
    refusal(401, "authentication", { channel_code: "sandbox_key_expired" }),
  ],
])("every kind of wait ends with the error of a key that %s", async (_, end, error) => {
  const { app, conversation, person } = await cluster.chat();
  const { data } = await hear(app, person, "Hi");
  const turn = await turnsOf(app).next();
  const waits = [
    app.get("/v1/events?type=message.failed&wait=50"),
    app.get(`/v1/conversations/${conversation}/messages?before=${data.message.id}&wait=50`),
    app.post("/v1/turns/claim", { wait: 50 }),
    app.get(`/v1/turns/${turn.id}?wait=50`),
    tool(app, "wait_for_event", { type: "message.failed", wait: 50 }),
    tool(app, "next_turn", { wait: 50 }),
    beginText(cluster.url, app, conversation).answer,
  ];
  await tool(app, "whoami");
  await end(app);
  expect(await Promise.all(waits)).toMatchObject(waits.map(() => error));
});

test("between two sweeps, a revoked key's waits get no event, keep no turn and send no text", async () => {
  const chat = await turnChat(cluster);
  await chat.answer(await chat.next());
  const api = await extraApi(cluster, {}, { sweepMs: 3_600_000 });
  const { key } = await transact(cluster.runtime, (tx) => createKey(tx, { app_id: chat.owner.id, livemode: true }));
  const doomed = api.client(key);
  const keyed = { "idempotency-key": "claim" };
  const terms = { wait: 50, merge_window_ms: 0 };
  const poll = doomed.get(`/v1/events?type=message.received&after=${await doomed.lastEventId()}&wait=50`);
  const claim = doomed.post("/v1/turns/claim", terms, keyed);
  const text = beginText(api.runtime.config.baseUrl, doomed, chat.conversation);
  await eventually(() => cluster.sql`select from idempotency_records where key = 'claim'`).toHaveLength(1);
  await revoke(doomed);
  await chat.say("Secret");
  text.body.end(" a time");
  expect(await Promise.all([poll, claim, text.answer])).toMatchObject(Array(3).fill(UNAUTHENTICATED));
  expect((await chat.app.post("/v1/turns/claim", terms, keyed)).body.data).toMatchObject([{ text: "Secret" }]);
  expect(await chat.sent()).toEqual([]);
});

test("a wait of the dashboard ends when its person signs out", async () => {
  const { person, path } = await ownerWithApp(cluster);
  const claim = person.post(`${path}/test/v1/turns/claim`, { wait: 50 }, { "idempotency-key": "dashboard" });
  await eventually(() => cluster.sql`select from idempotency_records where key = 'dashboard'`).toHaveLength(1);
  await person.delete("/session");
  expect(await claim).toMatchObject(UNAUTHENTICATED);
});
