import fc from "fast-check";
import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { operations } from "../support/contract.ts";
import { formWith, png, upload } from "../support/files.ts";
import { furnishedApp, perform, requestsFor } from "../support/requests.ts";

const cluster = useCluster({ roles: ["api", "gate", "poller"], env: { WHATSAPP_ENABLED: "true" } });
const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 25) };

/** The dispatcher runs only for the set-up, so a mutated webhook URL is never called. */
async function target() {
  const dispatcher = await cluster.start("dispatcher");
  const furnished = await furnishedApp(cluster, "live");
  await dispatcher.stop();
  return furnished;
}

/** As JSON text, since many of these have no JavaScript value that would be written this way. */
const AWKWARD = [
  ...['"\\u0000"', '"a\\u0000b"', '"\\ud800"', '"\\udc00\\ud800"', '"\\\\u0000"', '""', '" "', `"${"9".repeat(5000)}"`],
  ...["1e999", "-1e999", "1e308", "9007199254740993", "-0", "-1", "0.5", "null", "true", "[]", "{}", "[null]"],
  ...[
    '{"__proto__":{"a":"b"}}',
    '{"constructor":{"prototype":1}}',
    '{"toString":1,"toJSON":1}',
    '{"\\u0000":"\\ud800"}',
  ],
  ...['"__proto__"', '{"length":1e9}', "[".repeat(30) + "]".repeat(30), "[".repeat(20_000) + "]".repeat(20_000)],
];
const AWKWARD_IN_URL = ["%00", "%ED%A0%80", "%FF", "%", "1e999", "9".repeat(400), "-1", "__proto__", "'%22%5C", "%20"];

const anyJson = fc.oneof(fc.constantFrom(...AWKWARD), fc.json({ stringUnit: "binary", maxDepth: 3 }));
const anyBody = fc.oneof(anyJson, fc.uint8Array({ maxLength: 200 }));
const anyInUrl = fc
  .uint8Array({ minLength: 3, maxLength: 20 })
  .map((bytes) => Buffer.from(bytes).toString("hex").replace(/../g, "%$&"));

/**
 * For each field at any depth, and for a `__proto__` beside it: `fill`, from JSON text to the body with it there, and
 * `field`, which is the same wherever one type of object has that field, as a picture does as content and as fallback.
 */
function holesIn(value, path = "") {
  if (typeof value !== "object") return [];
  const HOLE = "<hole>";
  const holder = value.type ?? path;
  const holeAt = (key) => ({
    field: `${holder}.${key}`,
    fill(json) {
      const copy = Array.isArray(value) ? value.with(Number(key), HOLE) : { ...value, [key]: HOLE };
      return JSON.stringify(copy).replace(`"${HOLE}"`, () => json);
    },
  });
  const own = Object.keys(value).flatMap((key) => {
    const hole = holeAt(key);
    const inner = holesIn(value[key], hole.field);
    return [hole, ...inner.map(({ field, fill }) => ({ field, fill: (json) => hole.fill(fill(json)) }))];
  });
  return Array.isArray(value) ? own : [...own, holeAt("__proto__")];
}

async function inBatches(inputs, attempt, size = 30) {
  for (let at = 0; at < inputs.length; at += size) {
    await Promise.all(inputs.slice(at, at + size).map((input) => attempt(input)));
  }
}

/** A field that has had every awkward value gets one in this many wherever it comes again, in turn. */
const STRIDE = 7;

/**
 * Every awkward value in every field, then whatever else comes to the generator. `covered` are bodies whose fields
 * another test gives every value.
 */
async function forEachBody(valid, attempt, covered = []) {
  const holes = valid.flatMap((body) => holesIn(body));
  const seen = new Set(covered.flatMap((body) => holesIn(body)).map(({ field }) => field));
  const bodies = holes.flatMap(({ field, fill }, turn) => {
    const values = seen.has(field) ? AWKWARD.filter((_, index) => (index + turn + RUNS.seed) % STRIDE === 0) : AWKWARD;
    seen.add(field);
    return values.map(fill);
  });
  await inBatches(bodies, attempt);
  const mutated = fc.tuple(fc.constantFrom(...holes), anyJson).map(([{ fill }, json]) => fill(json));
  await fc.assert(fc.asyncProperty(fc.oneof(anyBody, mutated), attempt), RUNS);
}

/** A start takes a send's fields, by the same schema, and plans them by the same code. */
const sendBodies = (ids) => requestsFor(ids).sendMessage.map(({ body }) => body);

function expectNoFault({ status, text }, input) {
  expect([500, 503], `${JSON.stringify(input).slice(0, 300)} gave ${text}`).not.toContain(status);
}

// A streamed message's body is text, with no fields to spoil.
const structured = operations.filter(({ requestBody }) => requestBody && !requestBody.content["text/plain"]);

test.each(structured)("no body breaks $method $path", async (operation) => {
  const { app, ids } = await target();
  const requests = requestsFor(ids)[operation.operationId];
  let count = 0;
  await forEachBody(
    requests.map(({ body }) => body),
    async (body) => {
      const headers = count++ % 2 ? { "idempotency-key": `key-${count}` } : {};
      expectNoFault(await perform(app, operation, { ...requests[0], body }, headers), body);
    },
    operation.operationId === "startConversation" ? sendBodies(ids) : [],
  );
});

test("no form breaks an upload", async () => {
  const { live: app } = await cluster.operatorApp();
  const strings = AWKWARD.filter((json) => json.startsWith('"')).map((json) => JSON.parse(json));
  const forms = [...AWKWARD, ...AWKWARD_IN_URL, ...strings, "constructor", "channel[a]"].flatMap((value) => [
    { name: value },
    { before: { channel: value } },
    { after: { [value]: "a" } },
  ]);
  await inBatches(forms, async (form) => expectNoFault(await upload(app, png(), form), form));

  const valid = new Response(formWith(png(), { after: { channel: "telegram" } }));
  const whole = Buffer.from(await valid.arrayBuffer());
  const attempt = async (body) =>
    expectNoFault(await app.post("/v1/files", body, Object.fromEntries(valid.headers)), body.toString("latin1"));
  await inBatches(
    Array.from(whole, (_, length) => whole.subarray(0, length)),
    attempt,
  );
  const spoiled = fc
    .tuple(fc.nat(whole.length), fc.nat(8), fc.uint8Array({ maxLength: 8 }))
    .map(([at, lost, noise]) => Buffer.concat([whole.subarray(0, at), noise, whole.subarray(at + lost)]));
  await inBatches(fc.sample(spoiled, { ...RUNS, numRuns: 8 * RUNS.numRuns }), attempt);
});

test("no query, id or unwanted body breaks any route", async () => {
  const { app, ids } = await target();
  const values = [...AWKWARD_IN_URL, ...fc.sample(anyInUrl, { ...RUNS, numRuns: 3 })];
  for (const operation of operations.toSorted((a, b) => (a.method === "DELETE") - (b.method === "DELETE"))) {
    const [valid] = requestsFor(ids)[operation.operationId];
    const names = (operation.parameters ?? []).filter((it) => it.in === "query").map(({ name }) => name);
    const queries = [...names, "__proto__"].flatMap((name) => [
      ...values.map((value) => `${name}=${value}`),
      `${name}=1&${name}=2`,
      `${name}[a]=1`,
    ]);
    const changes = [
      ...(names.length > 0 ? queries.map((query) => ({ query })) : []),
      ...(valid.id ? values.map((id) => ({ id })) : []),
      ...(operation.method === "DELETE" ? fc.sample(anyBody, { ...RUNS, numRuns: 5 }).map((body) => ({ body })) : []),
    ];
    const attempt = async (change) => expectNoFault(await perform(app, operation, { ...valid, ...change }), change);
    await Promise.all(changes.map(attempt));
  }
});

test("every frame gets one answer, and none breaks the stream", async () => {
  const { app, ids } = await target();
  const { socket, frames } = await app.stream("type=template.status_changed");
  const { sendMessage, startConversation } = requestsFor(ids);
  const valid = [
    { type: "send", ref: 1, idempotency_key: "a", conversation: ids.conversation, ...sendMessage[0].body },
    { type: "start", ref: "b", ...startConversation[0].body },
  ];
  await forEachBody(valid, async (frame) => {
    socket.send(frame);
    const answer = await frames.next();
    expect(answer.error?.type, JSON.stringify(answer)).not.toBe("api_error");
  });
  expect(socket.readyState).toBe(socket.OPEN);
});
