import { describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { document, operations } from "../support/contract.ts";
import { furnishedApp, perform, requestsFor } from "../support/requests.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });
const OPEN = ["createSandboxKey", "createDeviceAuthorization", "pollDeviceToken", "checkHealth", "checkReadiness"];
const keyed = operations.filter(({ operationId }) => !OPEN.includes(operationId));

/** The fields that take an id, as dotted paths. */
function idFields(schema, path) {
  const named = document.components.schemas[schema.$ref?.split("/").at(-1)];
  const { pattern = "", properties = {}, anyOf = [], oneOf = [], items = [] } = named ?? schema;
  if (/^\^[a-z]+_\[/.test(pattern) || /^query\.(after|before)$/.test(path)) return [path];
  return [
    ...Object.entries(properties).flatMap(([name, field]) => idFields(field, `${path}.${name}`)),
    ...[anyOf, oneOf, items].flat().flatMap((option) => idFields(option, path)),
  ];
}

test("only the routes that are meant to be open need no key", () => {
  expect(operations.filter(({ security }) => security).map(({ operationId }) => operationId)).toEqual(OPEN);
});

test.each(operations)("$method $path has a case for each place where it takes an id", (operation) => {
  const all = (value) => new Proxy({}, { get: () => value });
  const requests = requestsFor(all("theirs"), all("mine"))[operation.operationId];
  expect(requests, "Add this route to test/support/requests.ts").toBeDefined();
  const places = [
    ...(operation.path.includes("{id}") ? ["id"] : []),
    ...(operation.parameters ?? []).flatMap((it) => (it.in === "query" ? idFields(it.schema, `query.${it.name}`) : [])),
    ...Object.values(operation.requestBody?.content ?? {}).flatMap(({ schema }) => idFields(schema, "body")),
  ];
  const at = (request, place) =>
    place.split(".").reduce((values, key) => values.flatMap((value) => value?.[key]), [request]);
  expect(places.filter((place) => !requests.some((request) => at(request, place).includes("theirs")))).toEqual([]);
});

/** All that an app can see of itself, but for what its failing webhook changes with time. */
async function stateOf({ app, ids }) {
  const lists = [
    "senders",
    "contacts",
    "conversations",
    `conversations/${ids.conversation}/messages`,
    "webhook_endpoints",
    "templates",
    "broadcasts",
  ];
  return {
    lists: await Promise.all(lists.map(async (list) => (await app.get(`/v1/${list}`)).body)),
    file: (await app.get(`/v1/files/${ids.file}`)).status,
    events: (await app.events()).map(({ id }) => id),
    deliveries: (await app.get("/v1/webhook_deliveries")).body.data.map(({ id, status }) => [id, status]),
    secret: [...(await cluster.sql`select secret from webhook_endpoints where id = ${ids.endpoint}`)],
  };
}

describe.each(["test", "live"])("what an app has in %s mode", (mode) => {
  /** Makes every request with the victim's ids, and expects that none shows or changes anything of theirs. */
  async function walk(victim, client, own, isShared) {
    const before = await stateOf(victim);
    const { url: _url, botToken: _token, ...ids } = victim.ids;
    const secrets = Object.entries(ids).flatMap(([name, id]) => (isShared(name) ? [] : id));
    for (const operation of keyed) {
      for (const request of requestsFor(victim.ids, own)[operation.operationId]) {
        const asked = JSON.stringify(request);
        const label = `${operation.operationId} ${asked}`;
        const { status, body, text } = await perform(client, operation, request);
        expect(status, label).toBeLessThan(500);
        // An error may repeat an id that it was given.
        const shown = secrets.filter((it) => text.includes(it));
        expect(
          shown.filter((it) => !body.error || !asked.includes(it)),
          label,
        ).toEqual([]);
        if (!secrets.some((id) => asked.includes(id))) continue;
        if (status === 200) expect(body.data, label).toEqual([]);
        else if (status === 400) expect(body.error.param, label).toMatch(/^(after|before)$/);
        else if (status === 403) expect(body.error.channel_code, label).toMatch(/^(wrong_mode|not_joined)$/);
        else expect(status, label).toBe(404);
      }
    }

    const stream = await client.stream();
    const to = { contact: ids.contact };
    stream.send({ type: "send", ref: 1, conversation: ids.conversation, content: "Hi" });
    stream.send({ type: "start", ref: 2, sender: ids.sender, to, content: "Hi" });
    stream.send({ type: "start", ref: 3, sender: own.sender, to, content: "Hi" });
    const toOwn = { type: "send", conversation: own.conversation };
    stream.send({ ...toOwn, ref: 4, content: { type: "media", file_id: ids.file } });
    stream.send({ ...toOwn, ref: 5, content: { type: "reaction", message: ids.message, emoji: "👍" } });
    for (const ref of [1, 2, 3, 4, 5])
      expect((await stream.answer(ref)).error.type).toMatch(/^(not_found|permission)$/);
    expect((await (await client.stream(`after=${ids.event}`)).closed).code).toBe(4400);
    expect(await stateOf(victim)).toEqual(before);
  }

  test("is hidden from another app", async () => {
    const [victim, other] = [await furnishedApp(cluster, mode), await furnishedApp(cluster, mode)];
    await walk(victim, other.app, other.ids, (name) => name === "sender" && mode === "test");
  });

  test("is hidden from its own other mode", async () => {
    const victim = await furnishedApp(cluster, mode);
    const other = await furnishedApp(cluster, mode === "test" ? "live" : "test", victim.owner);
    await walk(victim, other.app, other.ids, (name) => name === "app");
  });

  test("is refused to a request with no key", async () => {
    const victim = await furnishedApp(cluster, mode);
    const before = await stateOf(victim);
    for (const operation of keyed) {
      for (const request of requestsFor(victim.ids)[operation.operationId]) {
        expect((await perform(cluster.client(), operation, request)).status, operation.operationId).toBe(401);
      }
    }
    expect((await (await cluster.client().stream()).closed).code).toBe(4401);
    expect(await stateOf(victim)).toEqual(before);
  });

  test("is found by its owner with the same requests, so the refusals above mean something", async () => {
    const { app, ids } = await furnishedApp(cluster, mode);
    // Each of these would have later requests refused before their ids are looked at.
    const last = [
      "unsendMessage",
      "updateConversation",
      "deleteFile",
      "deleteWebhookEndpoint",
      "disconnectSender",
      "eraseContact",
    ];
    const inOrder = keyed.toSorted((a, b) => last.indexOf(a.operationId) - last.indexOf(b.operationId));
    const absent = mode === "live" ? /Stream/ : /Template|Stream/;
    for (const operation of inOrder.filter(({ operationId }) => !absent.test(operationId))) {
      for (const request of requestsFor(ids)[operation.operationId]) {
        const { status, text } = await perform(app, operation, request);
        expect([400, 401, 404], `${operation.operationId} ${text}`).not.toContain(status);
      }
    }
  });
});
