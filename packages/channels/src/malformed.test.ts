import { createHmac } from "node:crypto";
import fc from "fast-check";
import { Agent } from "undici";
import * as v from "valibot";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { lineCredentials } from "./imessage/credentials.ts";
import { createIMessage } from "./imessage/imessage.ts";
import { createTelegram } from "./telegram/telegram.ts";
import { numberCredentials } from "./whatsapp/credentials.ts";
import { createWhatsApp } from "./whatsapp/whatsapp.ts";

// Each field of what vendors really send is spoiled in turn. The poller retries a batch for ever unless Postgres
// itself refuses its data, so what comes out must have its declared types.

const vendor = { answer: undefined };

// Thousands of answers take too long over sockets.
beforeEach(() => {
  const spy = vi.spyOn(Agent.prototype, "dispatch").mockImplementation(({ path, body }, handler) => {
    const [status, json] = vendor.answer(path.split("?")[0], body);
    handler.onResponseStart(undefined, status);
    handler.onResponseData(undefined, Buffer.from(toJson(json)));
    handler.onResponseEnd();
  });
  return () => spy.mockRestore();
});

const RANDOM = { seed: 1, numRuns: 30 };
const SPELLED = { '"<deep>"': `${'{"a":'.repeat(3000)}1${"}".repeat(3000)}`, '"<infinite>"': "1e999" };
const JUNK = [
  ...[undefined, null, true, 0, -1, 1.5, 1e300, "<infinite>", "<deep>"],
  ...["", "-1", "a\0\ud800", "x".repeat(3000), [], [null], {}, { toString: 1 }],
];
const toJson = (value) => (JSON.stringify(value) ?? "").replace(/"<(deep|infinite)>"/g, (name) => SPELLED[name]);

const isObject = (value) => value !== null && typeof value === "object";
const pathsOf = (value) => [
  [],
  ...Object.entries(isObject(value) ? value : {}).flatMap(([key, item]) => pathsOf(item).map((it) => [key, ...it])),
];

function spoil(value, [[key, ...rest], junk]) {
  if (key === undefined) return junk;
  if (!isObject(value) || (Array.isArray(value) && key === "length")) return value;
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: spoil(value[key], [rest, junk]) });
}

/** Every single fault, and some random heaps of them. */
async function withFaults(sample, check) {
  const paths = pathsOf(sample);
  const fault = fc.tuple(fc.constantFrom(...paths), fc.oneof(fc.constantFrom(...JUNK), fc.jsonValue({ maxDepth: 2 })));
  const singles = paths.flatMap((path) => JUNK.map((junk) => [[path, junk]]));
  for (const faults of [...singles, ...fc.sample(fc.array(fault, { minLength: 2, maxLength: 4 }), RANDOM)]) {
    await check(faults.reduce(spoil, sample)).catch((error) => {
      throw new Error(`${error.message}, after ${JSON.stringify(faults).slice(0, 200)}`, { cause: error });
    });
  }
}

function isStorable(value, depth = 0) {
  if (typeof value === "string") return value.isWellFormed() && !value.includes("\0");
  return (
    !isObject(value) || (depth < 64 && Object.entries(value).every((it) => it.every((x) => isStorable(x, depth + 1))))
  );
}

const Id = v.pipe(v.string(), v.minLength(1), v.maxLength(1100));
const Amount = v.pipe(v.number(), v.minValue(0), v.maxValue(8e15));
const [id, text, amount] = [v.optional(Id), v.optional(v.string()), v.optional(Amount)];
const Address = v.record(v.string(), text);
const kind = (name, entries) => v.object({ kind: v.picklist(name.split(" ")), ...entries });
const person = v.object({
  recipient: Id,
  alias: id,
  formerly: v.optional(v.array(Id)),
  thread: id,
  displayName: text,
  address: Address,
});
const content = v.variant("type", [
  v.object({ type: v.literal("text"), text: v.string() }),
  v.object({
    ...{ type: v.literal("attachment"), reference: Id, key: Id, caption: text, filename: text, mimeType: text },
    ...{ sizeBytes: amount, durationSeconds: amount },
  }),
]);
const Inbound = v.variant("kind", [
  kind("message", { person, content, channelMessageId: Id, replyTo: id, editOf: id, album: id, writtenAt: amount }),
  kind("tap", { person, channelMessageId: Id, message: v.string(), key: v.string(), on: Id, writtenAt: amount }),
  kind("reaction", { person, to: Id, added: v.array(v.string()), removed: v.array(v.string()), sole: id }),
  kind("unsend", { person, of: Id }),
  kind("blocked unblocked renamed typing_started typing_stopped", { person }),
]);
const template = v.object({
  ...{ vendorId: Id, name: Id, language: Id },
  components: v.array(v.object({ text, buttons: v.optional(v.array(v.object({ text: v.string(), url: text }))) })),
});
const news = v.optional(v.array(v.object({ vendorId: id, templates: v.optional(v.array(template)) })));
const Outcome = v.variant("kind", [
  kind("received", {
    inbound: v.array(Inbound),
    receipts: v.optional(v.array(v.object({ channelMessageId: Id }))),
    news,
  }),
  kind("identity", { vendorId: Id, displayName: v.string(), address: Address }),
  kind("findings", { news }),
  kind("accepted", { channelMessageId: id, alias: id }),
  kind("submitted", { template }),
  kind("sightings", { channelMessageIds: v.array(Id) }),
  kind("unavailable unknown", { reason: v.string(), waitMs: v.optional(v.pipe(Amount, v.maxValue(2 ** 31))) }),
  kind("done refused unauthorized"),
]);

function sound(outcome) {
  const [issue] = v.safeParse(Outcome, outcome).issues ?? [];
  if (issue) throw new Error(`${v.getDotPath(issue)}: ${issue.message}`);
  if (!isStorable(outcome)) throw new Error("It cannot be stored");
  return outcome;
}

function keepsNeighbours({ inbound = [] }) {
  const texts = inbound.map((it) => it.content?.text);
  if (!texts.includes("before") || !texts.includes("after")) throw new Error("A neighbour was lost");
}

/** Each case is a call and a good answer to it. An error may be the answer to any of them. */
function testAnswers(cases, error, wrap = (body) => body) {
  test.each(cases)("no answer to %s throws or passes on junk", async (_name, call, good) => {
    for (const [status, sample] of [[200, wrap(good)], error]) {
      await withFaults(sample, async (body) => {
        vendor.answer = (path) => (path.endsWith("/ping") ? [200, wrap("pong")] : [status, body]);
        sound(await call());
      });
    }
  });
}

const { signal } = new AbortController();
const NOW = Date.now();
const poll = (more) => ({ cursor: null, waitSeconds: 0, now: NOW, pushed: [], ...more });

describe("Telegram", () => {
  const channel = createTelegram({ apiRoot: "http://vendor.invalid", linkRoot: "" });
  const from = { id: 5, first_name: "Ada", last_name: "L", username: "ada" };
  const chat = { id: 5, type: "private" };
  const base = { message_id: 7, from, chat };
  const file = { file_id: "F", file_unique_id: "U", file_size: 9 };
  const link = { type: "text_link", offset: 0, length: 2, url: "https://example.com" };

  test.each([
    { message: { ...base, text: "Hi", entities: [link], reply_to_message: { message_id: 3 }, quote: { text: "q" } } },
    { message: { ...base, photo: [{ ...file, width: 1, height: 1 }], caption: "Hi", media_group_id: "9" } },
    {
      message: {
        ...base,
        audio: { ...file, duration: 2, mime_type: "audio/mpeg", file_name: "a" },
        forward_origin: {},
      },
    },
    { edited_message: { ...base, poll: { question: "?", options: [{ text: "a" }] } } },
    { message: { ...base, rich_message: { blocks: [{ text: "a" }] } } },
    { callback_query: { id: "1", from, data: "msg_1:k", message: { message_id: 7, chat } } },
    {
      message_reaction: {
        chat,
        user: from,
        message_id: 7,
        old_reaction: [],
        new_reaction: [{ type: "emoji", emoji: "👍" }],
      },
    },
    { my_chat_member: { chat, from, new_chat_member: { status: "kicked" } } },
  ])("spoiling update %# costs no neighbour", async (sample) => {
    const says = (update_id, text) => ({ update_id, message: { ...base, text } });
    await withFaults({ update_id: 2, ...sample }, async (update) => {
      vendor.answer = () => [200, { ok: true, result: [says(1, "before"), update, says(3, "after")] }];
      keepsNeighbours(sound(await channel.source.poll("1:a", poll(), signal)));
    });
  });

  test("an update that cannot be confirmed is not asked for again at once", async () => {
    vendor.answer = () => [200, { ok: true, result: [{}] }];
    expect(await channel.source.poll("1:a", poll({ cursor: "4" }), signal)).toMatchObject({
      cursor: "4",
      restMs: 1000,
    });
  });

  const send = () =>
    channel.send({ credentials: "1:a", recipient: "5" }, { part: { method: "sendMessage", fields: {} } }, signal);
  test.each([
    [400, { ok: false, description: "Bad Request: too Many Requests: retry after 8" }, 8000],
    [400, { ok: false, description: "Logged out" }, undefined],
    [401, "a proxy's page", undefined],
    [403, "a proxy's page", undefined],
  ])("after %i %j a send stays queued", async (status, body, waitMs) => {
    vendor.answer = () => [status, body];
    expect(await send()).toEqual({ kind: "unavailable", reason: expect.any(String), waitMs });
  });

  test.each([408, 499])("after a proxy's %i a send may have gone", async (status) => {
    vendor.answer = () => [status, "a proxy's page"];
    expect(await send()).toMatchObject({ kind: "unknown" });
  });

  testAnswers(
    [
      ["getMe", () => channel.identify("1:a", signal), from],
      ["getUpdates", () => channel.source.poll("1:a", poll(), signal), []],
      ["a send", send, { message_id: 7 }],
    ],
    [429, { ok: false, description: "Too Many Requests", parameters: { retry_after: 3 } }],
    (result) => ({ ok: true, result }),
  );
});

describe("iMessage", () => {
  const channel = createIMessage();
  const credentials = lineCredentials({ url: "http://vendor.invalid", password: "hunter2" });
  const chat = { credentials, recipient: "+15555550100", replyAddress: "any;-;+15555550100" };
  const row = (id, more) => ({
    ...{ originalROWID: id, guid: `M${id}`, isFromMe: false, text: "Hi", dateCreated: NOW, dateEdited: null },
    ...{ handle: { address: chat.recipient }, chats: [{ guid: chat.replyAddress }], ...more },
  });
  const lists = { open: [], recent: [], undelivered: [], unread: [], editable: [] };
  const cursor = JSON.stringify({ last: { id: 10, date: 0 }, floor: 0, turn: 0, ...lists });
  const ours = row(12, { isFromMe: true, error: 0, dateRead: NOW });

  test.each([
    row(12, { subject: "S", threadOriginatorGuid: "M1", balloonBundleId: "app" }),
    row(12, { attachments: [{ guid: "A", mimeType: "image/png", transferName: "a.png", totalBytes: 9 }] }),
    row(12, { associatedMessageType: "2006", associatedMessageGuid: "p:0/M1" }),
    ours,
  ])("spoiling row %# costs no neighbour", async (sample) => {
    // In a chat of their own, since a row that may be waiting for its files holds up its chat for a moment.
    const says = (id, text) => row(id, { text, chats: [{ guid: "any;-;ada@example.com" }] });
    await withFaults(sample, async (spoiled) => {
      vendor.answer = () => [200, { status: 200, data: [says(11, "before"), spoiled, says(13, "after")] }];
      const received = sound(await channel.source.poll(credentials, poll({ cursor }), signal));
      keepsNeighbours(received);
      if (received.restMs === 0) throw new Error("It would ask again at once");
    });
  });

  test("a row with no date is news", async () => {
    vendor.answer = () => [200, { status: 200, data: [row(11, { dateCreated: null })] }];
    const { inbound } = await channel.source.poll(
      credentials,
      poll({ cursor: cursor.replace('"floor":0', '"floor":9') }),
      signal,
    );
    expect(inbound).toHaveLength(1);
  });

  test("a row from the future that is then deleted does not make history of what follows", async () => {
    async function receive(cursor, rows) {
      vendor.answer = (_path, body) => {
        const { after = 0 } = JSON.parse(body);
        return [200, { status: 200, data: rows.filter(({ dateCreated }) => dateCreated >= after) }];
      };
      return channel.source.poll(credentials, poll({ cursor }), signal);
    }
    const seen = await receive(cursor, [row(11, { isFromMe: true, dateCreated: NOW + 86_400_000 })]);
    const relocated = await receive(seen.cursor, []);
    expect((await receive(relocated.cursor, [row(12, { dateCreated: NOW + 3_600_000 })])).inbound).toHaveLength(1);
  });

  const part = { method: "text", fields: { message: "Hi" } };
  const info = { os_version: "15.1", private_api: true, detected_imessage: "a@example.com" };
  const hook = { id: 1, url: "http://us.invalid?token=old" };
  testAnswers(
    [
      ["a check-up", () => channel.checkUp.ask(credentials, signal), info],
      ["subscribing", () => channel.hooks.subscribe(credentials, "http://us.invalid", signal), [hook]],
      ["a send", () => channel.send(chat, { part }, signal), { guid: "M1", error: 0 }],
      ["a search", () => channel.lookFor(chat, { part }, 0, signal), [ours]],
      ["an edit", () => channel.changes.edit(chat, { channelMessageId: "M1" }, part, signal), { ...ours, text: "Ho" }],
    ],
    [500, { status: 500, error: { message: "Failed" }, data: { error: 22 } }],
    (data) => ({ status: 200, data, metadata: { total: 1 } }),
  );

  test("a relay is identified whatever it says of itself", () =>
    withFaults(info, async (data) => {
      vendor.answer = (path) => [200, { status: 200, data: path.endsWith("/info") ? data : [] }];
      sound(await channel.identify(credentials, signal));
    }));

  test("a webhook is genuine only with the line's token", () => {
    const { token } = JSON.parse(credentials);
    const isGenuine = (given) => channel.hooks.isGenuine(credentials, { query: { token: given } });
    expect([...JUNK, [token], token.slice(1), `${token}\0`, token].filter(isGenuine)).toEqual([token]);
  });
});

describe("WhatsApp", () => {
  const channel = createWhatsApp({ apiRoot: "http://vendor.invalid" });
  const number = { phone_number_id: "200", business_account_id: "100", access_token: "EAA1", app_secret: "s3cret" };
  const credentials = numberCredentials(number);
  const base = { id: "wamid.A", from: "15555550100", from_user_id: "US.1", timestamp: "1790000000" };
  const change = (value) => ({ field: "messages", value });
  const message = (type, details, more) => change({ messages: [{ ...base, type, [type]: details, ...more }] });
  const contacts = [{ user_id: "US.1", wa_id: base.from, profile: { name: "Ada", username: "ada" } }];

  test.each([
    change({ metadata: { phone_number_id: "200" }, contacts, messages: [{ ...base, text: { body: "Hi" } }] }),
    message("image", { id: "1", sha256: "h", mime_type: "image/png", caption: "Hi" }, { referral: { body: "Ad" } }),
    message("button", { payload: "msg_1:1", text: "Yes" }, { context: { id: "wamid.B" } }),
    message("reaction", { message_id: "wamid.B", emoji: "👍" }),
    message("location", { latitude: 1, longitude: 2, name: "Home" }),
    message("system", { type: "user_changed_user_id", user_id: "US.2", body: "from US.1 to US.2" }),
    change({ statuses: [{ id: "wamid.B", status: "failed", errors: [{ code: 131026, title: "No" }] }] }),
    { field: "message_template_status_update", value: { event: "REJECTED", message_template_id: 1, reason: "No" } },
  ])("spoiling change %# costs no neighbour", async (sample) => {
    const says = (body) => ({ changes: [message("text", { body })] });
    await withFaults({ id: "100", changes: [sample] }, async (spoiled) => {
      const delivery = { object: "whatsapp_business_account", entry: [says("before"), spoiled, says("after")] };
      const pushed = channel.hooks.split(Buffer.from(toJson(delivery))).map(({ payload }) => payload);
      keepsNeighbours(sound({ kind: "received", cursor: null, ...channel.source.read(credentials, pushed, NOW) }));
    });
  });

  const about = { display_phone_number: "+1 555-555-0199", verified_name: "Shop", quality_rating: "GREEN" };
  const listed = { id: "1", name: "a", language: "en", status: "REJECTED", category: "UTILITY", rejected_reason: "No" };
  const draft = { name: "a", language: "en", category: "utility", components: [{ text: "Hello" }] };
  const send = () => channel.send({ credentials, recipient: "US.1" }, { part: { method: "text", fields: {} } }, signal);
  testAnswers(
    [
      ["identifying", () => channel.identify(credentials, signal), about],
      ["a send", send, { contacts: [{ wa_id: base.from }], messages: [{ id: "wamid.A" }] }],
      ["a new template", () => channel.submitTemplate(credentials, draft, signal), listed],
    ],
    [400, { error: { code: 131026, message: "No", error_data: { details: "Why" } } }],
  );

  test.each([401, 403])("after a proxy's %i a send stays queued", async (status) => {
    vendor.answer = () => [status, "a proxy's page"];
    expect(await send()).toMatchObject({ kind: "unavailable" });
  });

  test.each([408, 499])("after a proxy's %i a send may have gone", async (status) => {
    vendor.answer = () => [status, "a proxy's page"];
    expect(await send()).toMatchObject({ kind: "unknown" });
  });

  test("after a 500 with code 0 a send may have gone", async () => {
    vendor.answer = () => [500, { error: { code: 0, message: "Unknown" } }];
    expect(await send()).toMatchObject({ kind: "unknown" });
  });

  test("a spoiled list of templates does not cost the rating", () => {
    const components = [{ type: "BODY", text: "Hi", buttons: [{ type: "URL", text: "Go", url: "https://a.example" }] }];
    return withFaults({ data: [{ ...listed, components }] }, async (page) => {
      vendor.answer = (path) => [200, path === "/200" ? about : page];
      expect(sound(await channel.checkUp.ask(credentials, signal)).news[0].state).toEqual({ quality_rating: "green" });
    });
  });

  test("a signature holds for its own bytes and no others", () => {
    const sign = (body) => `sha256=${createHmac("sha256", number.app_secret).update(body).digest("hex")}`;
    const isGenuine = (body, signature) =>
      channel.hooks.isGenuine(credentials, { body, headers: { "x-hub-signature-256": signature } });
    fc.assert(
      fc.property(fc.uint8Array({ minLength: 1 }), (body) => {
        const right = sign(body);
        const wrong = [...JUNK, [right], right.slice(0, -1), right.slice(7), `${right}0`, sign(body.slice(1))];
        expect([...wrong, right].filter((signature) => isGenuine(body, signature))).toEqual([right]);
      }),
      RANDOM,
    );
  });
});
