import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sign } from "../../apps/dispatcher/src/signature.ts";
import { Switchboard, signWebhook, verifyWebhook } from "../../packages/client/src/node.ts";
import { clientSources } from "../../scripts/client-sources.ts";
import { operations } from "../support/contract.ts";

const refusal = (status, type, more = {}) => Response.json({ error: { type, message: type, ...more } }, { status });
const lost = () => Promise.reject(new TypeError("fetch failed"));
const hang = ({ signal }) => new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));

/** A client whose requests get these answers in turn, and then an empty page. */
function scripted(...answers) {
  const calls = [];
  async function fetch(url, init) {
    calls.push({ url: new URL(url), ...init, key: init.headers.get("idempotency-key"), at: Date.now() });
    return answers.shift()?.(init) ?? Response.json({ data: [], has_more: false });
  }
  return { calls, sb: new Switchboard({ url: "http://switchboard.test", key: "fk_test_a", fetch }) };
}

test("the generated files are current: `npm run generate -w @switchboard/client`", () => {
  for (const [path, text] of Object.entries(clientSources())) expect(readFileSync(path, "utf8")).toBe(text);
});

test("every route has a method", async () => {
  const { sb, calls } = scripted();
  const methods = Object.values(sb).flatMap((resource) =>
    typeof resource === "object" ? Object.values(resource) : [],
  );
  const special = new Map([
    [sb.files.upload, [new Blob()]],
    [sb.messages.stream, ["ID", ["Hi"]]],
    [sb.messages.reschedule, ["ID", new Date()]],
  ]);
  for (const method of methods) if (method !== sb.device.wait) await method(...(special.get(method) ?? ["ID"]));
  const called = calls.map(({ method, url }) => `${method} ${url.pathname.replace("ID", "{id}")}`);
  const routes = operations.filter(({ path }) => path !== "/v1/stream").map(({ method, path }) => `${method} ${path}`);
  expect([...new Set(called)].sort()).toEqual(routes.sort());
});

describe("retries", () => {
  test("share one idempotency key, and wait for retry_after", async () => {
    const { sb, calls } = scripted(
      () => new Response("<h1>Bad gateway</h1>", { status: 502 }),
      () => refusal(429, "rate_limited", { retry_after: 1 }),
    );
    await sb.messages.send("conv", "Hi");
    await sb.messages.send("conv", "Hi");
    expect(calls.map(({ key }) => key === calls[0].key)).toEqual([true, true, true, false]);
    expect(calls[2].at - calls[1].at).toBeGreaterThan(990);
  });

  test.each([
    ["a refusal", () => refusal(403, "permission", { channel_code: "not_joined" }), { channelCode: "not_joined" }],
    ["a wait of hours", () => refusal(429, "new_contact_limit", { retry_after: 7200 }), { retryAfter: 7200 }],
    ["another site's page", () => new Response("<html>"), { reason: "bad_answer" }],
  ])("leave out %s", async (_, answer, error) => {
    const { sb, calls } = scripted(answer);
    await expect(sb.messages.send("conv", "Hi")).rejects.toMatchObject(error);
    expect(calls).toHaveLength(1);
  });

  test("leave out a lost answer that held a secret", async () => {
    await expect(scripted(lost).sb.webhookEndpoints.rotateSecret("we")).rejects.toMatchObject({ reason: "network" });
  });

  test("end at maxRetries, with the key to go on under", async () => {
    const { sb, calls } = scripted(lost, hang);
    const error = await sb.messages.send("conv", "Hi", { maxRetries: 1, timeoutMs: 10 }).catch((error) => error);
    expect(error).toMatchObject({ name: "ConnectionError", reason: "timeout", idempotencyKey: calls[0].key });
  });

  test.each([hang, () => refusal(429, "rate_limited", { retry_after: 59 })])(
    "end with the signal (%#)",
    async (answer) => {
      const signal = AbortSignal.timeout(20);
      await expect(scripted(answer).sb.app.get({ signal })).rejects.toMatchObject({ name: "TimeoutError" });
    },
  );
});

test("a sign-in is polled, under new keys, until it is decided", async () => {
  const answers = ["pending", "denied"].map((status) => () => Response.json({ status, interval: 0 }));
  const { sb, calls } = scripted(lost, ...answers);
  expect(await sb.device.wait({ device_code: "fdc_a", interval: 0, expires_in: 60 })).toMatchObject({
    status: "denied",
  });
  expect(new Set(calls.map(({ key }) => key)).size).toBe(3);
});

test("bad settings and ids are named", async () => {
  expect(() => new Switchboard({ url: "localhost:8080" })).toThrow("http://");
  expect(() => new Switchboard({ key: '"fk_test_a"' })).toThrow("malformed");
  expect(new Switchboard({ url: "https://a.test/chat/v1/" }).url).toBe("https://a.test/chat");
  await expect(scripted().sb.senders.get("")).rejects.toThrow("needs an id");
});

describe("verifyWebhook", () => {
  const body = '{"id":"é👍"}';
  const now = 1_800_000_000_000;
  const good = { body, now, secret: "whsec_old", signature: sign(body, ["whsec_new", "whsec_old"], now) };

  test.each([{}, { secret: ["whsec_x", "whsec_new"] }, { body: Buffer.from(body) }, { now: now + 300_000 }])(
    "accepts what the service signed (%#)",
    async (change) => expect(await verifyWebhook({ ...good, ...change })).toEqual({ id: "é👍" }),
  );

  test.each([
    ["mismatch", { body: `${body} ` }],
    ["mismatch", { secret: "whsec_x" }],
    ["mismatch", { signature: good.signature.replace("t=1800000000", "t=1800000001") }],
    ["stale", { now: now + 301_000 }],
    ["stale", { now: now - 301_000 }],
    ["malformed", { signature: null }],
    ["malformed", { signature: "t=1800000000,v1=" }],
  ])("refuses as %s (%#)", (reason, change) =>
    expect(verifyWebhook({ ...good, ...change })).rejects.toMatchObject({ name: "WebhookError", reason }),
  );

  test("accepts any body that the service signed, and no header with a character changed", async () => {
    const change = fc.tuple(fc.nat(79), fc.constantFrom(..."09afx=,é"));
    const property = fc.asyncProperty(fc.json({ stringUnit: "binary" }), change, async (body, [at, character]) => {
      const signature = sign(body, [good.secret], now);
      fc.pre(signature[at] !== character);
      expect(await verifyWebhook({ ...good, body: Buffer.from(body), signature })).toEqual(JSON.parse(body));
      const changed = signature.slice(0, at) + character + signature.slice(at + 1);
      await expect(verifyWebhook({ ...good, body, signature: changed })).rejects.toHaveProperty("name", "WebhookError");
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test("names a parsed body and a missing secret", async () => {
    await expect(verifyWebhook({ ...good, body: {} })).rejects.toThrow("raw request body");
    await expect(verifyWebhook({ ...good, secret: undefined })).rejects.toThrow("`secret` is missing");
  });

  test("signWebhook signs as the service does", async () => {
    expect(await signWebhook({ body, now, secret: ["whsec_new", "whsec_old"] })).toBe(good.signature);
  });
});
