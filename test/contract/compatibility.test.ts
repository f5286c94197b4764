import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { findBreaks } from "../../scripts/openapi/breaks.ts";
import { brokenPromises, COMMITTED, currentDocument, RELEASED } from "../../scripts/openapi/promised.ts";

const read = (path) => JSON.parse(readFileSync(path, "utf8"));

test("the API breaks no client of the committed document or of a release", () => {
  expect(readdirSync(RELEASED)).toContain("0.1.0.json");
  expect(brokenPromises(currentDocument())).toEqual([]);
});

test("openapi.json is current", () => {
  expect(read(COMMITTED), "Run `npm run generate:api`").toEqual(currentDocument());
});

describe("the check for breaks", () => {
  const released = read(`${RELEASED}/0.1.0.json`);
  // The routes that the cases change. The rest would only cost time.
  const ROUTES = ["/v1/events", "/v1/sandbox/keys", "/v1/webhook_endpoints", "/v1/stream"];
  released.paths = Object.fromEntries(ROUTES.map((path) => [path, released.paths[path]]));
  const EVENTS = "paths /v1/events get";
  const START = "components schemas StartClientFrame";
  const MESSAGE = "components schemas Message";
  const NEW_HOOK = "paths /v1/webhook_endpoints post requestBody content application/json schema";
  const LIMIT = `${EVENTS} parameters ${released.paths["/v1/events"].get.parameters.findIndex((it) => it.name === "limit")}`;
  const plus = (item) => (list) => [...list, item];
  const gone = undefined;

  /** The breaks after one change. `to` is the new value, or a function of the old. */
  function breaksOf(path, to) {
    const keys = path.split(" ");
    const change = (old, [key, ...rest]) => {
      if (key === undefined) return typeof to === "function" ? to(old) : to;
      const copy = Object.assign(Array.isArray(old) ? [] : {}, old, { [key]: change(old[key], rest) });
      if (copy[key] === gone) delete copy[key];
      return copy;
    };
    return findBreaks(released, change(released, keys));
  }

  test.each([
    ["GET /v1/events: removed", EVENTS, gone],
    ["GET /v1/events 400: removed", `${EVENTS} responses 400`, gone],
    ["GET /v1/events 200: application/json removed", `${EVENTS} responses 200 content`, gone],
    ["GET /v1/events 200 headers.Request-Id: removed", `${EVENTS} responses 200 headers Request-Id`, gone],
    ["GET /v1/events: renamed to other", `${EVENTS} operationId`, "other"],
    ["POST /v1/sandbox/keys: needs other credentials", "paths /v1/sandbox/keys post security", gone],
    ["POST /v1/sandbox/keys body: now required", "paths /v1/sandbox/keys post requestBody required", true],
    ["GET /v1/events parameters.query.limit: removed", `${LIMIT} name`, "count"],
    ["GET /v1/events parameters.query.limit: now required", `${LIMIT} required`, true],
    ["GET /v1/events parameters.query.limit: maximum is now 99", `${LIMIT} schema maximum`, 99],
    ["GET /v1/events parameters.query.limit: minimum is now 2", `${LIMIT} schema minimum`, 2],
    ["GET /v1/events parameters.query.limit: default is now 5", `${LIMIT} schema default`, 5],
    ["GET /v1/events parameters.query.limit: multipleOf is now 2", `${LIMIT} schema multipleOf`, 2],
    ["POST /v1/webhook_endpoints body.description: removed", `${NEW_HOOK} properties description`, gone],
    ["POST /v1/webhook_endpoints body.description: now required", `${NEW_HOOK} required`, plus("description")],
    [
      'StartClientFrame.author: no longer takes "system"',
      `${START} properties author anyOf 0 enum`,
      ["agent", "human"],
    ],
    ["StartClientFrame.author: no longer takes null", `${START} properties author anyOf`, ([first]) => [first]],
    ["StartClientFrame.ref: no longer takes number", `${START} properties ref anyOf 1 type`, "integer"],
    [
      "StartClientFrame.idempotency_key: maxLength is now 9",
      `${START} properties idempotency_key anyOf 0 maxLength`,
      9,
    ],
    ['StartClientFrame.sender: pattern is now "^a"', `${START} properties sender pattern`, "^a"],
    ["GET /v1/stream client frames: no longer takes object type=start", `${START} properties type const`, "begin"],
    ["Message.reply_to: removed", `${MESSAGE} properties reply_to`, gone],
    ["Message.id: may now be absent", `${MESSAGE} required`, (keys) => keys.filter((key) => key !== "id")],
    ["Message.id: may now give null", `${MESSAGE} properties id`, (id) => ({ anyOf: [id, { type: "null" }] })],
    ["Message.created_at: format is now unset", `${MESSAGE} properties created_at format`, gone],
    ["Message: removed", MESSAGE, gone],
    ["WebhookReply.author: now required", "components schemas WebhookReply required", plus("author")],
    ["Error: has the new type teapot", "components schemas Error properties type enum", plus("teapot")],
    ["Event: has the new type new", "components schemas Event discriminator mapping new", ""],
    ["Content: has the new type new", "components schemas Content discriminator mapping new", ""],
    [
      "WebhookReply[additionalProperties]: no longer takes anything",
      "components schemas WebhookReply additionalProperties",
      false,
    ],
    [
      "POST event parameters.header.Service-Signature: may now be absent",
      "webhooks event post parameters 0 required",
      false,
    ],
  ])("finds %s", (line, path, to) => expect(breaksOf(path, to)).toContain(line));

  test.each([
    ["a new route", "paths /v1/new", released.paths["/v1/events"]],
    ["a new status", `${EVENTS} responses 418`, { description: "" }],
    ["a new optional input", `${START} properties extra`, { type: "string" }],
    ["an input that becomes optional", `${START} required`, ["type"]],
    ["a new value of an input", `${START} properties author anyOf 0 enum`, plus("robot")],
    ["a higher limit", `${LIMIT} schema maximum`, 101],
    ["a wider input", `${LIMIT} schema type`, "number"],
    ["a new field of an answer", `${MESSAGE} properties extra`, { type: "string" }],
    ["a field that is now always given", `${MESSAGE} required`, plus("reply_to")],
    ["a new channel", "components schemas Sender properties channel enum", plus("pigeon")],
    ["other words", `${MESSAGE} description`, "Other words."],
  ])("allows %s", (_, path, to) => expect(breaksOf(path, to)).toEqual([]));

  test("holds a release's promise whatever openapi.json says", () => {
    const { "/v1/events": _, ...paths } = currentDocument().paths;
    expect(brokenPromises({ ...currentDocument(), paths }, [])).toContain("GET /v1/events: removed");
  });
});
