import { beforeEach, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { adminClient, signIn } from "../support/sign-in.ts";
import { aTime, forbidden, freezeClock, invalid, NOT_FOUND, refusal, tally, times } from "../support/spec.ts";
import { signInByDevice, startSignIn, statusOfKey, tokenOf } from "./support.ts";

const cluster = useCluster({ roles: ["api"] });
const limited = refusal(429, "rate_limited", { retry_after: expect.any(Number) });
const start = (body) => cluster.client().post("/v1/device/authorizations", body);
const poll = (device_code) => cluster.client().post("/v1/device/token", { device_code });
const look = (person, code) => person.get(`/device?user_code=${encodeURIComponent(code)}`);
// Every test is on one network.
beforeEach(() => cluster.emptyRedis());

test("approving claims the app, and the next poll swaps the sandbox key for a new one, once", async () => {
  freezeClock(cluster);
  const [app, person] = [await cluster.sandboxApp({ name: "Mine" }), await signIn(cluster, "ada@example.com")];
  const flow = await startSignIn(cluster, tokenOf(app));
  expect(flow.verification_uri_complete).toBe(`${cluster.url}/admin/device?user_code=${flow.user_code}`);
  expect((await look(person, flow.user_code)).body).toEqual({
    user_code: flow.user_code,
    status: "pending",
    claims: { id: app.created.app.id, name: "Mine", created_at: aTime },
    requested_at: aTime,
    expires_at: aTime,
    network: "127.0.0.1",
  });
  expect((await flow.poll()).body).toEqual({ status: "pending", interval: flow.interval });

  expect((await person.post("/device/approve", flow.code)).body.status).toBe("approved");
  expect((await app.get("/v1/app")).body.allowance.tier).toBe("signed_in");
  expect(await start(tokenOf(app))).toMatchObject(invalid("claim_token"));
  cluster.clock.advance({ seconds: flow.interval });
  const answers = (await times(10, () => flow.poll())).map(({ body }) => body);
  expect(tally(answers)).toEqual({ approved: 1, expired: 9 });
  const granted = answers.find(({ key }) => key);
  expect(granted).toMatchObject({
    claimed: true,
    app: { id: app.created.app.id, account: granted.account.id },
    allowance: { tier: "signed_in", scope: "person", messages: { remaining: 300 } },
    user: { email: "ada@example.com", provider: "link" },
  });
  expect(granted.api_key).not.toHaveProperty("expires_at");
  expect([await statusOfKey(app), await statusOfKey(cluster.client(granted.key))]).toEqual([401, 200]);
  expect(await cluster.sql`select from api_keys where app_id = ${granted.app.id}`).toHaveLength(2);
  expect(await cluster.sql`select from accounts where id = ${app.created.account.id}`).toHaveLength(0);
});

test("a denial is final and leaves the app as it was", async () => {
  const [app, person] = [await cluster.sandboxApp(), await signIn(cluster)];
  const flow = await startSignIn(cluster, tokenOf(app));
  expect((await person.post("/device/deny", flow.code)).body).toEqual({ status: "denied" });
  expect(await person.post("/device/approve", flow.code)).toMatchObject(invalid("user_code"));
  expect((await flow.poll()).body).toEqual({ status: "denied", interval: flow.interval });
  expect((await app.get("/v1/app")).body.allowance.tier).toBe("anonymous");
  expect((await start(tokenOf(app))).status).toBe(201);
});

test("a code expires, but an approval in its last second can be collected", async () => {
  freezeClock(cluster);
  const person = await signIn(cluster);
  const [late, justInTime] = await times(2, () => startSignIn(cluster));
  cluster.clock.advance({ seconds: late.expires_in - 1 });
  await person.post("/device/approve", justInTime.code);
  cluster.clock.advance({ seconds: 1 });
  expect(await person.post("/device/approve", late.code)).toMatchObject(invalid("user_code"));
  expect((await look(person, late.user_code)).body.status).toBe("expired");
  expect([(await late.poll()).body.status, (await justInTime.poll()).body.status]).toEqual(["expired", "approved"]);
});

test("polling faster than the interval is refused, and does not put off the next poll", async () => {
  freezeClock(cluster);
  const flow = await startSignIn(cluster);
  expect(tally(await times(5, () => flow.poll()))).toEqual({ 200: 1, 429: 4 });
  cluster.clock.advance({ seconds: flow.interval - 1 });
  expect(await flow.poll()).toMatchObject({ ...limited, headers: { "retry-after": "1" } });
  cluster.clock.advance({ seconds: 1 });
  expect((await flow.poll()).status).toBe(200);
});

test("a network's polls are limited, unknown codes included, and so are its sign-ins", async () => {
  freezeClock(cluster);
  const flow = await startSignIn(cluster);
  expect(tally((await times(300, (index) => poll(`fdc_${index}`))).map(({ body }) => body))).toEqual({ expired: 300 });
  expect(await flow.poll()).toMatchObject(limited);
  expect(tally(await times(100, () => start({})))).toEqual({ 201: 99, 429: 1 });
  cluster.clock.advance({ minutes: 1 });
  expect((await flow.poll()).status).toBe(200);
});

test("the key is not kept for a repeat, nor the device code stored", async () => {
  const flow = await startSignIn(cluster);
  await (await signIn(cluster)).post("/device/approve", flow.code);
  const once = { "idempotency-key": "once" };
  expect((await flow.poll(once)).body.key).toMatch(/^fk_test_/);
  expect(await flow.poll(once)).toMatchObject(
    refusal(409, "idempotency_conflict", { channel_code: "secret_not_kept" }),
  );
  expect(JSON.stringify(await cluster.sql`select * from device_authorizations`)).not.toContain(flow.device_code);
});

test("a user code is read as people type it", async () => {
  const [{ user_code }, person] = [await startSignIn(cluster), await signIn(cluster)];
  const wide = user_code.replace(/./g, (letter) => String.fromCharCode(letter.charCodeAt(0) + 0xfee0));
  for (const typed of [
    user_code.toLowerCase(),
    user_code.replace("-", ""),
    ` ${user_code.replace("-", " – ")}.\n`,
    wide,
  ]) {
    expect((await look(person, typed)).body.user_code).toBe(user_code);
  }
  expect(await look(person, "BCD")).toMatchObject(invalid("user_code"));
  expect(await poll(user_code)).toMatchObject(invalid("device_code"));
});

test("codes need a session, and a person who has tried too many learns nothing from the right one", async () => {
  const [flow, person] = [await startSignIn(cluster), await signIn(cluster)];
  expect((await look(adminClient(cluster.url), flow.user_code)).status).toBe(401);
  expect(tally(await times(40, () => look(person, "AAAA-AAAA")))).toEqual({ 404: 40 });
  expect(await look(person, flow.user_code)).toMatchObject(limited);
  for (const action of ["approve", "deny"])
    expect(await person.post(`/device/${action}`, flow.code)).toMatchObject(limited);
  expect((await look(await signIn(cluster), flow.user_code)).status).toBe(200);
});

test("a plain sign-in gives a key for a new app, or for one of the person's own", async () => {
  const [person, other] = [await signIn(cluster), await signIn(cluster)];
  const first = await signInByDevice(cluster, person);
  expect(first).toMatchObject({ claimed: false, allowance: { tier: "signed_in" } });
  const flow = await startSignIn(cluster);
  expect((await look(person, flow.user_code)).body.apps).toEqual([first.app]);
  expect(await other.post("/device/approve", { ...flow.code, app: first.app.id })).toMatchObject(NOT_FOUND);
  await person.post("/device/approve", { ...flow.code, app: first.app.id });
  expect((await flow.poll()).body.app.id).toBe(first.app.id);
  expect(await statusOfKey(cluster.client(first.key))).toBe(200);
});

test("of two sign-ins for one app, only one claims it", async () => {
  const app = await cluster.sandboxApp();
  const sides = await times(2, async () => [await signIn(cluster), await startSignIn(cluster, tokenOf(app))]);
  const answers = await Promise.all(sides.map(([person, flow]) => person.post("/device/approve", flow.code)));
  expect(tally(answers)).toEqual({ 200: 1, 403: 1 });
  expect(answers.find(({ status }) => status === 403)).toMatchObject(forbidden("not_claimable"));
});

test("an expired key is proof for 30 days, unless it was revoked; the claim token is proof after that too", async () => {
  freezeClock(cluster);
  const [revived, revoked, lapsed] = await times(3, () => cluster.sandboxApp());
  expect(await start({ expired_key: revived.key })).toMatchObject(invalid("expired_key"));
  await cluster.sql`update api_keys set revoked_at = now() where id = ${revoked.created.api_key.id}`;
  cluster.clock.advance({ days: 37 });
  const person = await signIn(cluster);
  expect((await revived.get("/v1/app")).body.error.hint).toMatch(/expired_key.*\/v1\/device\/authorizations/);
  expect(await start({ expired_key: revoked.key })).toMatchObject(invalid("expired_key"));
  expect(await start({ expired_key: revived.key, ...tokenOf(lapsed) })).toMatchObject(invalid("expired_key"));
  const granted = await signInByDevice(cluster, person, { expired_key: `${revived.key}\n` });
  expect(granted).toMatchObject({ claimed: true, app: { id: revived.created.app.id } });
  expect((await revived.get("/v1/app")).body.error).not.toHaveProperty("channel_code");

  const begun = await startSignIn(cluster, { expired_key: lapsed.key });
  cluster.clock.advance({ seconds: 1 });
  expect(await person.post("/device/approve", begun.code)).toMatchObject(forbidden("not_claimable"));
  expect(await start({ expired_key: lapsed.key })).toMatchObject(invalid("expired_key"));
  const { key } = await signInByDevice(cluster, person, tokenOf(lapsed));
  expect([await statusOfKey(lapsed), await statusOfKey(cluster.client(key))]).toEqual([401, 200]);
});
