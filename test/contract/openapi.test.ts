import { Validator } from "@seriousme/openapi-schema-validator";
import { ClientFrame } from "@switchboard/shared/contract/frames";
import { WebhookReply } from "@switchboard/shared/contract/send";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { checkAnswer, checkSchema, document, faultOf, operations } from "../support/contract.ts";
import { subscribe } from "../support/receiver.ts";

const cluster = useCluster();
const ULID = "0".repeat(26);

describe("the document", () => {
  test("is served with no key, and is valid OpenAPI 3.1", async () => {
    const { body } = await cluster.client().get("/openapi.json");
    expect(body).toMatchObject({ openapi: "3.1.0", servers: [{ url: cluster.url }] });
    expect(body.paths).toEqual(document.paths);
    expect(await new Validator().validate(body)).toEqual({ valid: true });
    expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  });

  test("lets answers gain fields, and never gives null", () => {
    const answers = JSON.stringify([operations.map(({ responses }) => responses), document.components.schemas.Message]);
    expect(answers).not.toMatch(/"additionalProperties":false|"null"/);
  });

  test("gives query parameters the types that they stand for", () => {
    const byName = Object.fromEntries(document.paths["/v1/events"].get.parameters.map((it) => [it.name, it.schema]));
    expect(byName.limit).toEqual({ type: "integer", minimum: 1, maximum: 100, default: 20 });
    expect(byName.type).toMatchObject({ type: "array", maxItems: 20 });
  });

  test("describes an upload as a form, and a redirect by its Location", () => {
    const { requestBody, responses: uploaded } = document.paths["/v1/files"].post;
    expect(requestBody.required).toBe(true);
    expect(Object.keys(requestBody.content)).toEqual(["multipart/form-data"]);
    expect(requestBody.content["multipart/form-data"].schema).toMatchObject({
      properties: { file: { type: "string", format: "binary" }, channel: { type: "string" } },
      required: ["file"],
    });
    expect(uploaded[201].content["application/json"].schema.$ref).toMatch(/StoredFile$/);
    const { responses } = document.paths["/v1/files/{id}"].get;
    expect(responses[302].headers).toHaveProperty("Location");
    expect(responses).not.toHaveProperty("200");
  });

  const start = { type: "start", ref: 1, sender: `snd_${ULID}`, to: { address: "1" }, content: "Hi" };
  test.each([
    [true, {}],
    [true, { fallback: "auto", reply_to: null, metadata: null }],
    [true, { fallback: { type: "text", text: "Hi", format: null } }],
    [true, { to: { contact: `ct_${ULID}`, address: null } }],
    [true, { metadata: { ["🙂".repeat(40)]: "🙂".repeat(500) } }],
    [false, { metadata: { a: "x".repeat(501) } }],
    [false, { metadata: { ["k".repeat(41)]: "" } }],
    [true, { metadata: { prototype: "" } }],
    [false, { metadata: [] }],
    [false, { to: {} }],
    [false, { to: { contact: `ct_${ULID}`, address: "1" } }],
    [false, { content: " " }],
    [false, { content: null }],
    [false, { extra: 1 }],
  ])("agrees with the service on a send, case %#", (valid, change) => {
    const frame = { ...start, ...change };
    expect(v.is(ClientFrame, frame)).toBe(valid);
    expect(!faultOf(document.components.schemas.StartClientFrame, frame, { closed: false })).toBe(valid);
  });

  test.each([
    [true, { reply: "Hi", mine: 1 }],
    [true, { reply: ["Hi", { type: "text", text: "there" }] }],
    [false, { reply: Array(11).fill("Hi") }],
    [false, { reply: 1 }],
  ])("agrees with the service on a webhook's reply, case %#", (valid, reply) => {
    expect(v.is(WebhookReply, reply)).toBe(valid);
    expect(!faultOf(document.components.schemas.WebhookReply, reply, { closed: false })).toBe(valid);
  });

  test("describes how a vendor's webhook is refused", async () => {
    const { sender } = await cluster.lineApp();
    expect((await cluster.client().post(`/hooks/imessage/${sender.id}?token=wrong`, {})).status).toBe(403);
    expect((await cluster.client().get(`/hooks/whatsapp/${sender.id}`)).status).toBe(404);
  });

  test("describes what a webhook is posted", async () => {
    const { app, person } = await cluster.chat();
    const hook = await subscribe(app);
    await person.say("Hi");
    const { event, headers } = await hook.next();
    checkSchema("Event", event);
    for (const { name } of document.webhooks.event.post.parameters.filter((it) => it.required))
      expect(headers).toHaveProperty(name.toLowerCase());
  });
});

describe("the check on every answer in the tests", () => {
  test.each([
    ["an unknown field", ({ body }) => Object.assign(body.app.settings, { extra: 1 }), /additional/],
    ["a null", ({ body }) => Object.assign(body, { allowance: null }), /allowance must be object/],
    ["a missing field", ({ body }) => delete body.app.name, /required/],
    ["a bad timestamp", ({ body }) => Object.assign(body.app, { created_at: "today" }), /date-time/],
    ["an undocumented status", (answer) => Object.assign(answer, { status: 404 }), /not documented/],
    ["a missing header", ({ headers }) => delete headers["ratelimit-reset"], /RateLimit-Reset/],
    ["another content type", ({ headers }) => Object.assign(headers, { "content-type": "text/html" }), /content type/],
  ])("fails for %s", async (_, spoil, complaint) => {
    const answer = await (await cluster.sandboxApp()).get("/v1/app");
    spoil(answer);
    expect(() => checkAnswer("GET", "/v1/app", answer)).toThrow(complaint);
  });

  test("fails for an undocumented route or frame", () => {
    expect(() => checkAnswer("GET", "/v1/secrets", { status: 200 })).toThrow(/not documented/);
    expect(() => checkSchema("ServerFrame", { type: "reconnect", why: "" })).toThrow(/additional/);
    expect(() => checkSchema("ServerFrame", { type: "hello" })).toThrow(/ServerFrame/);
  });
});
