import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { beforeAll, describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { anId, invalid, NOT_FOUND, rawRequest, refusal, unusedId } from "../support/spec.ts";

const cluster = useCluster();
const VERSION = "2026-11-01";
const MIB = 1024 * 1024;
const chat = {};
beforeAll(async () => void Object.assign(chat, await cluster.chat()));

const sendPath = () => `/v1/conversations/${chat.conversation}/messages`;
const post = (body, headers = {}) => chat.app.post(sendPath(), body, headers);
const raw = (line, headers = [], body = "") =>
  rawRequest(cluster.url, line, [`Authorization: Bearer ${chat.app.key}`, ...headers], body);
const pairs = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`key${index}`, "value"]));

describe("every answer has the common headers, and every error the common body", () => {
  test.each([
    ["a read", 200, undefined, () => chat.app.get("/v1/app")],
    ["a creation without a key", 201, undefined, () => cluster.client().post("/v1/sandbox/keys")],
    ["a send", 202, undefined, () => post({ content: "Hi" })],
    ["broken JSON", 400, "invalid_request", () => post("{")],
    ["a body too large", 400, "invalid_request", () => post({ content: "x".repeat(MIB) })],
    ["an unknown version", 400, "invalid_request", () => chat.app.get("/v1/app", { "service-version": "1" })],
    ["a broken path", 400, "invalid_request", () => raw("GET /v1/messages/%zz")],
    ["broken HTTP", 400, "invalid_request", () => raw("GET /v1/app", ["no colon"])],
    ["no key", 401, "authentication", () => cluster.client().get("/v1/app")],
    [
      "a forbidden call",
      403,
      "permission",
      () => chat.app.post("/v1/senders", { channel: "telegram", bot_token: "1:a" }),
    ],
    ["an unknown id", 404, "not_found", () => chat.app.get(`/v1/messages/${unusedId("msg")}`)],
    ["an unknown path", 404, "not_found", () => raw("GET /v1/nothing")],
    ["an unknown path without a key", 404, "not_found", () => rawRequest(cluster.url, "POST /v1/nothing", [], "{")],
    ["an unknown method", 404, "not_found", () => raw("PUT /v1/app", [], "{}")],
    ["content that cannot be shown", 422, "unsupported_content", () => post({ content: "x".repeat(4097) })],
    ["WhatsApp", 501, "not_implemented", () => chat.app.post("/v1/senders", { channel: "whatsapp" })],
  ])("%s: %i", async (_, expected, type, request) => {
    const { status, headers, body } = await request();
    expect(status).toBe(expected);
    expect(headers).toMatchObject({
      "content-type": expect.stringMatching(/^application\/json/),
      "request-id": anId("req"),
      "service-version": VERSION,
      "ratelimit-limit": expect.stringMatching(/^\d+$/),
      "ratelimit-remaining": expect.stringMatching(/^\d+$/),
      "ratelimit-reset": expect.stringMatching(/^\d+$/),
    });
    const error = expect.objectContaining({
      type,
      message: expect.stringMatching(/\w/),
      hint: expect.stringMatching(/\w/),
      doc_url: `${cluster.url}/docs/errors/${type}`,
      request_id: headers["request-id"],
    });
    expect(body).toEqual(type ? { error } : expect.not.objectContaining({ error: expect.anything() }));
  });
});

describe("versioning", () => {
  test("an app is pinned to the current version, which may also be asked for", async () => {
    expect(await chat.app.get("/v1/app", { "service-version": VERSION })).toMatchObject({
      headers: { "service-version": VERSION },
      body: { app: { api_version: VERSION } },
    });
  });

  test("without the header, the app's own pin serves", async () => {
    const { id, live } = await cluster.operatorApp();
    await cluster.sql`update apps set api_version = '2026-01-01' where id = ${id}`;
    expect((await live.get("/v1/app")).headers["service-version"]).toBe("2026-01-01");
    expect((await live.get("/v1/app", { "service-version": VERSION })).headers["service-version"]).toBe(VERSION);
  });

  test.each(["2026-11-02", "2020-01-01", "latest"])("%s is refused, with or without a key", async (version) => {
    const headers = { "service-version": version };
    expect(await post({ content: "Hi" }, headers)).toMatchObject(invalid("Service-Version"));
    expect(await cluster.client().post("/v1/sandbox/keys", {}, headers)).toMatchObject(invalid("Service-Version"));
  });
});

describe("ordinary clients", () => {
  const json = JSON.stringify({ content: "Grüße" });
  test.each([
    ["a charset", ["Content-Type: application/json; charset=utf-8"], json],
    ["a BOM", ["Content-Type: application/json"], `\uFEFF${json}`],
    ["curl -d", ["Content-Type: application/x-www-form-urlencoded"], json],
    ["fetch's label for a string", ["Content-Type: text/plain;charset=UTF-8"], json],
    ["no content type", [], json],
    ["an empty content type", ["Content-Type:"], json],
    ["an offer of HTTP/2", ["Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAMAAABk"], json],
  ])("a send with %s", async (_, headers, body) => {
    expect(await raw(`POST ${sendPath()}`, headers, body)).toMatchObject({
      status: 202,
      body: { content: { text: "Grüße" } },
    });
  });

  test.each(["bearer", "BEARER", "Bearer "])("the scheme as '%s'", async (scheme) => {
    expect((await chat.app.get("/v1/app", { authorization: `${scheme} ${chat.app.key}` })).status).toBe(200);
  });

  test.each([[[]], [["Content-Type: application/json"]], [["Content-Type: application/json", "Content-Length: 0"]]])(
    "no body where it is optional, with the headers %j",
    async (headers) => {
      expect((await rawRequest(cluster.url, "POST /v1/sandbox/keys", headers)).status).toBe(201);
    },
  );

  test("null for an optional field is its absence", async () => {
    const content = { type: "text", text: "Hi", format: null };
    const { status, body, text } = await post({ content, fallback: null, reply_to: null, metadata: null });
    expect([status, body.content]).toEqual([202, { type: "text", text: "Hi" }]);
    expect(text).not.toContain("null");
  });
});

describe("a bad body is 400, and `param` is the path of the fault", () => {
  const text = (more) => ({ content: { type: "text", text: "Hi", ...more } });
  test.each([
    ["no content", {}, "content"],
    ["no body", "", "content"],
    ["null content", { content: null }, "content"],
    ["a number for content", { content: 42 }, "content"],
    ["blank content", { content: " \n" }, "content"],
    ["null text", text({ text: null }), "content.text"],
    ["a number for text", text({ text: 42 }), "content.text"],
    ["no text", text({ text: undefined }), "content.text"],
    ["empty text", text({ text: "" }), "content.text"],
    ["text past 100,000 characters", text({ text: "x".repeat(100_001) }), "content.text"],
    ["an unknown content type", text({ type: "poem" }), "content.type"],
    ["no content type", text({ type: undefined }), "content.type"],
    ["an inbound content type", { content: { type: "button_reply", button_id: "a", label: "A" } }, "content.type"],
    ["an unknown format", text({ format: "html" }), "content.format"],
    ["an unknown field", { content: "Hi", colour: "red" }, "colour"],
    ["an unknown nested field", text({ colour: "red" }), "content.colour"],
    ["a bad fallback", { content: "Hi", fallback: { type: "text", text: 1 } }, "fallback.text"],
    ["a reply_to that is no message id", { content: "Hi", reply_to: "7" }, "reply_to"],
    ["a list for metadata", { content: "Hi", metadata: ["a"] }, "metadata"],
    ["a number in metadata", { content: "Hi", metadata: { a: 1 } }, "metadata.a"],
    ["21 pairs of metadata", { content: "Hi", metadata: pairs(21) }, "metadata"],
    ["a metadata key of 41", { content: "Hi", metadata: { ["k".repeat(41)]: "v" } }, "metadata"],
    ["a metadata value of 501", { content: "Hi", metadata: { a: "v".repeat(501) } }, "metadata.a"],
    ["a list", [], "body"],
    ["null", "null", "body"],
    ["cut-off JSON", '{"content": "Hi"', "body"],
    ["a form", "content=Hi", "body"],
    ["Latin-1", Buffer.from('{"content": "café"}', "latin1"), "body"],
  ])("%s", async (_, body, param) => {
    expect(await post(body)).toMatchObject(invalid(param));
  });
});

describe("limits", () => {
  test("a body may be 2 MiB, and no more", async () => {
    const padded = (bytes) => '{"content": "Hi"}'.padEnd(bytes);
    expect((await post(padded(2 * MIB))).status).toBe(202);
    expect(await post(padded(2 * MIB + 1))).toMatchObject(invalid("body"));
  });

  test.each([
    ["/mcp", "2 MiB"],
    ["/hooks/whatsapp/snd_1", "4 MiB"],
  ])("a client that writes all before it reads learns that %s takes %s", async (path, limit) => {
    const socket = connect(Number(cluster.env.PORT), "127.0.0.1").pause();
    socket.write(`POST ${path} HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer ${chat.app.key}\r\n`);
    socket.write(`Content-Length: ${20 * MIB}\r\n\r\n`);
    await new Promise((resolve) => socket.on("error", resolve).write(Buffer.alloc(20 * MIB), resolve));
    expect(await text(socket)).toContain(`The body is larger than ${limit}.`);
  });

  test("a body may be nested 32 deep, and no more", async () => {
    const nested = (depth) => `{"content": "Hi", "deep": ${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`;
    expect(await post(nested(32))).toMatchObject(invalid("deep"));
    expect(await post(nested(33))).toMatchObject(invalid("body"));
    expect((await post({ content: "[".repeat(100) })).status).toBe(202);
  });

  test("the longest text fits even when each emoji is two escapes, as Python writes it", async () => {
    const body = `{"content": "${"\\ud83d\\ude42".repeat(100_000)}"}`;
    expect(await post(body)).toMatchObject(refusal(422, "unsupported_content"));
  });

  test("text of 100,000 characters is valid, though Telegram cannot show it", async () => {
    expect(await post({ content: "🙂".repeat(100_000) })).toMatchObject(refusal(422, "unsupported_content"));
  });

  test("metadata at its limits comes back unchanged", async () => {
    const metadata = { z: "", ["🙂".repeat(40)]: "🙂".repeat(500), ...pairs(18) };
    const { body } = await post({ content: "Hi", metadata });
    const stored = (await chat.app.get(`/v1/messages/${body.id}`)).body;
    for (const message of [body, stored, await chat.app.outcome(body.id)]) {
      expect(Object.entries(message.metadata)).toEqual(Object.entries(metadata));
    }
  });
});

test.each(["messages", "conversations", "contacts", "senders", "events", "templates"])(
  "any id that is not in /v1/%s is 404",
  async (list) => {
    for (const id of [unusedId("msg"), "7", "%00", "x".repeat(500)]) {
      expect(await chat.app.get(`/v1/${list}/${id}`)).toMatchObject(NOT_FOUND);
    }
  },
);

test("an absent value is left out of every answer, never null", async () => {
  const live = await cluster.liveChat();
  const sent = await live.app.send(live.conversation, "Hi");
  const failed = await live.app.post("/v1/messages", { sender: live.sender.id, to: { address: "77" }, content: "Hi" });
  await Promise.all([sent, failed].map(({ body }) => live.app.outcome(body.id)));
  const answers = [sent, failed, await live.app.delete(`/v1/senders/${live.sender.id}`)];
  answers.push(await cluster.client().post("/v1/sandbox/keys"), await live.app.get(`/v1/messages/${failed.body.id}`));
  for (const { app, conversation } of [live, chat]) {
    const paths = ["app", "senders", "contacts", "conversations", "events", "capabilities?channel=telegram"];
    for (const path of [...paths, `conversations/${conversation}/messages`]) answers.push(await app.get(`/v1/${path}`));
  }
  for (const { status, text } of answers) {
    expect(status).toBeLessThan(300);
    expect(text).not.toMatch(/[:,[]null/);
  }
});

test.each(["/healthz", "/readyz"])("%s needs no key", async (path) => {
  expect((await fetch(cluster.url + path)).status).toBe(200);
});

test("an id in a path or a cursor may have white space around it, and a list may be written type[]", async () => {
  const { app, conversation } = chat;
  expect((await app.get(`/v1/conversations/%20${conversation}%0D`)).body.id).toBe(conversation);
  const [started] = (await app.get("/v1/events")).body.data;
  expect((await app.get(`/v1/events?after=${started.id}%0D`)).status).toBe(200);
  expect((await app.get("/v1/events?type[]=typing.started&type[]=typing.stopped")).body.data).toEqual([]);
});
