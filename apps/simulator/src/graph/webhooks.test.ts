import { expect, test } from "vitest";
import { temporaryDataDir } from "../testing/data-dir.ts";
import { PHONE, startNumber, startNumberChat } from "../testing/number.ts";
import { startTestSimulator } from "../testing/over-http.ts";

test("webhooks are held until the handshake, escaped as by Meta, and retried until 200", async () => {
  const { act, script, callback, connect } = await startNumber();
  await act({ text: "café 24/7" });
  expect((await script("POST", "/webhook", { url: callback.url, verify_token: "wrong" })).status).toBe(400);
  expect((await script("GET", "/webhook")).body).toEqual({ url: null, subscribed: false, pending: 1 });
  callback.refusals.push(500, 204);
  await connect();
  await callback.next();
  expect(callback.bodies).toEqual([expect.stringContaining(String.raw`caf\u00e9 24\/7`)]);
  expect(callback.refusals).toEqual([]);
});

test("a message can be late and come twice", async () => {
  const { act, callback, hello } = await startNumberChat();
  await act({ location: { latitude: 1, longitude: 2 }, duplicate: true, ago_seconds: 60 });
  const first = await callback.next();
  expect(first.messages).toMatchObject([{ type: "location", timestamp: String(hello.date - 60) }]);
  expect(await callback.next()).toEqual(first);
});

test("numbers of one app share its callback, and a ban reaches the whole account once", async () => {
  const { simulator, number, callback, send, script } = await startNumberChat();
  const { app_secret, business_account_id } = number;
  const { id } = (await simulator.script("POST", "/numbers", { app_secret, business_account_id })).body;
  await simulator.script("POST", `/numbers/${id}/people/${PHONE}/messages`, { text: "hi" });
  expect((await callback.next()).metadata.phone_number_id).toBe(id);
  await simulator.script("PATCH", `/numbers/${id}`, { ban_state: "DISABLE" });
  expect((await callback.next()).ban_info.waba_ban_state).toBe("DISABLE");
  expect(await send({ text: { body: "hi" } })).toMatchObject({ http: 403, error: { code: 131031 } });
  expect((await script("POST", "/deliveries", { any: "thing" })).body).toEqual({ status: 200 });
  expect(callback.bodies.slice(3)).toEqual(['{"any":"thing"}']);
});

test("an undelivered webhook outlives a restart", async () => {
  const dataDir = temporaryDataDir();
  const { simulator, act, callback, connect } = await startNumber({}, { dataDir, now: Date.now });
  await connect();
  callback.refusals.push(...Array(100).fill(503));
  await act({ text: "kept" });
  await simulator.stop();
  callback.refusals.length = 0;
  await startTestSimulator({ dataDir });
  expect((await callback.next()).messages[0].text.body).toBe("kept");
});
