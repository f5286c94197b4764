import { describe, expect, test } from "vitest";
import { appendCopies } from "../support/bulk-events.ts";
import { useCluster } from "../support/cluster.ts";
import { acceptedTexts, hear, textOf } from "../support/deliveries.ts";
import { extraApi } from "../support/spec.ts";

const cluster = useCluster();
const numbered = (count, suffix = "") => Array.from({ length: count }, (_, index) => `${index}${suffix}`);
const UNKNOWN_KEY = `fk_test_${"a".repeat(32)}`;
const offering = (key) => ({ protocols: ["svc", `svc.key.${key}`] });

describe("authentication", () => {
  test("a key offered as a subprotocol works; `svc` is selected and the key is not echoed", async () => {
    const { app, person } = await cluster.chat();
    const stream = await cluster.client().stream("", { protocols: [`svc.key.${app.key}`, "svc"] });
    expect(stream.socket.protocol).toBe("svc");
    expect(JSON.stringify(stream.headers)).not.toContain(app.key);
    await person.say("Hi");
    expect((await stream.untilEvents(1)).map(textOf)).toEqual(["Hi"]);
  });

  test("the header takes precedence, whether it is good or bad", async () => {
    const [mine, theirs] = [await cluster.chat(), await cluster.chat()];
    const streams = [await mine.app.stream("", offering(theirs.app.key)), await mine.app.stream("", offering("junk"))];
    await hear(theirs.app, theirs.person, "Theirs");
    await mine.person.say("Mine");
    for (const stream of streams) expect((await stream.untilEvents(1)).map(textOf)).toEqual(["Mine"]);

    const refused = await cluster.client(UNKNOWN_KEY).stream("", offering(mine.app.key));
    expect((await refused.closed).code).toBe(4401);
  });

  test("the key protocol without `svc` is a plain 400 and no upgrade", async () => {
    const { test: app } = await cluster.operatorApp();
    const protocol = `svc.key.${app.key}`;
    await expect(cluster.client().stream("", { protocols: [protocol] })).rejects.toThrow("response: 400");
    const plain = await cluster.client().get("/v1/stream", { "sec-websocket-protocol": protocol });
    expect(plain).toMatchObject({ status: 400, body: { error: { type: "invalid_request" } } });
    expect(JSON.stringify(plain)).not.toContain(app.key);
  });

  test("a key in the query string is not accepted", async () => {
    const { key } = (await cluster.operatorApp()).test;
    const stream = await cluster.client().stream(`key=${key}&api_key=${key}&access_token=${key}&token=${key}`);
    expect((await stream.closed).code).toBe(4401);
  });
});

describe("opening", () => {
  test("a request without an upgrade gets its errors as plain HTTP", async () => {
    const { test: app } = await cluster.operatorApp();
    const answers = [await cluster.client().get("/v1/stream"), await app.get("/v1/stream?type=nope")];
    expect([...answers, await app.get("/v1/stream")]).toMatchObject([
      { status: 401, body: { error: { type: "authentication" } } },
      { status: 400, body: { error: { type: "invalid_request", param: "type" } } },
      { status: 400, body: { error: { type: "invalid_request", hint: expect.stringContaining("WebSocket") } } },
    ]);
  });

  test("the 101 carries the headers of every answer, also before a refusal", async () => {
    const { test: app } = await cluster.operatorApp();
    const [accepted, refused] = [await app.stream(), await cluster.client().stream()];
    for (const { headers } of [accepted, refused]) {
      expect(headers).toMatchObject({
        "service-version": "2026-11-01",
        "request-id": expect.stringMatching(/^req_/),
        "ratelimit-limit": expect.stringMatching(/^\d+$/),
        "ratelimit-remaining": expect.stringMatching(/^\d+$/),
        "ratelimit-reset": expect.stringMatching(/^\d+$/),
      });
    }
    expect((await refused.frames.next()).error.request_id).toBe(refused.headers["request-id"]);
  });
});

describe("event frames", () => {
  test.each(["", "after="])("with the query '%s' a stream starts at its upgrade", async (query) => {
    const { app, person } = await cluster.chat();
    const before = await hear(app, person, "Before");
    const stream = await app.stream(query);
    await appendCopies(cluster, before, ["After"]);
    const frame = await stream.frames.next();
    const logged = (await app.events()).at(-1);
    expect(textOf(logged)).toBe("After");
    const timing = { ...logged.timing, delivered_at: expect.any(String) };
    expect(frame).toEqual({ type: "event", event: { ...logged, timing } });
  });

  test("`type` filters what is replayed and what is live, and takes 20 values", async () => {
    const { app, person, conversation } = await cluster.chat();
    const after = await app.lastEventId();
    async function exchange(text) {
      await hear(app, person, text);
      await app.outcome((await app.send(conversation, `Re: ${text}`)).body.id);
    }
    await exchange("old");
    const sent = await app.stream(`after=${after}&type=message.sent`);
    const both = await app.stream(`after=${after}&type=message.received${"&type=message.sent".repeat(19)}`);
    await exchange("new");
    expect((await sent.untilEvents(2)).map(textOf)).toEqual(["Re: old", "Re: new"]);
    expect((await both.untilEvents(4)).map(textOf)).toEqual(["old", "Re: old", "new", "Re: new"]);
  });

  test("a stream carries its own mode's events only, on whichever api it is open", async () => {
    const { app, owner, person } = await cluster.liveChat();
    const api = await extraApi(cluster);
    const [live, sandbox] = [await api.client(app.key).stream(), await api.client(owner.test.key).stream()];
    await hear(app, person, "Live");
    await cluster.join(owner.test);
    await hear(app, person, "Live again");
    expect((await live.untilEvents(2)).map(textOf)).toEqual(["Live", "Live again"]);
    expect(await sandbox.untilEvents(1)).toMatchObject([{ type: "conversation.started", livemode: false }]);
  });

  test("a resume far larger than 4 MiB arrives whole and in order, then goes live, while frames are answered", async () => {
    const { app, person, conversation } = await cluster.chat();
    const first = await hear(app, person, "Hi");
    await appendCopies(cluster, first, [...numbered(500, " ".repeat(30_000)), ...numbered(1200)]);
    const stream = await app.stream(`after=${first.id}&type=message.received`);
    await stream.frames.next();
    stream.socket.pause();
    stream.send({ type: "send", ref: "r", conversation, content: "Catching up" });
    await person.next();
    await hear(app, person, "Live").finally(() => stream.socket.resume());

    const all = await stream.frames.until((all) => all.length === 1702 || all.at(-1).type === "reconnect");
    expect(all.filter(({ type }) => type !== "event")).toMatchObject([{ type: "ack" }]);
    expect(stream.events().map((event) => textOf(event).trim())).toEqual([...numbered(500), ...numbered(1200), "Live"]);
  });
});

describe("send and start frames", () => {
  const answers = (stream) => stream.frames.all.filter(({ type }) => type !== "event");

  test("a send takes the fields of the HTTP send, and is acknowledged with the queued message", async () => {
    const { app, person, conversation } = await cluster.chat();
    const { id: reply_to } = (await hear(app, person, "Ping")).data.message;
    const stream = await app.stream();
    const fields = { content: { type: "text", text: "Pong" }, reply_to, metadata: { order: "7" } };
    stream.send({ type: "send", ref: "a", conversation, fallback: "auto", ...fields });
    const ack = await stream.answer("a");
    expect(ack).toMatchObject({ type: "ack", message: { status: "queued", conversation, ...fields } });
    expect((await person.next()).text).toBe("Pong");
    expect(await stream.untilEvents(1)).toMatchObject([
      { type: "message.sent", data: { message: { id: ack.message.id } } },
    ]);
    expect(answers(stream)).toEqual([ack]);
  });

  test("a start reaches a contact by id or by address", async () => {
    const { app, sender, person, contact, conversation } = await cluster.liveChat();
    const stream = await app.stream();
    for (const [ref, to] of Object.entries({ id: { contact }, address: { address: `${person.id}` } })) {
      stream.send({ type: "start", ref, sender: sender.id, to, content: ref });
      expect(await stream.answer(ref)).toMatchObject({ type: "ack", message: { conversation } });
    }
    expect(await person.nextTexts(2)).toEqual(["id", "address"]);
  });

  test("pipelined frames keep their order in each conversation, and each has one answer", async () => {
    const { app, ...first } = await cluster.chat();
    const chats = [first, await cluster.join(app)];
    const stream = await app.stream();
    const refs = [];
    for (const text of numbered(20)) {
      for (const { conversation } of chats) {
        refs.push(`${conversation}/${text}`);
        stream.send({ type: "send", ref: refs.at(-1), conversation, content: text === "7" ? 7 : text });
      }
    }
    for (const { person } of chats) expect(await person.nextTexts(19)).toEqual(numbered(20).toSpliced(7, 1));
    await Promise.all(refs.map(stream.answer));
    expect(
      answers(stream)
        .map(({ ref }) => ref)
        .sort(),
    ).toEqual(refs.sort());
  });

  test("pipelined frames keep their order however they name the conversation", async () => {
    const { app, sender, person, contact, conversation } = await cluster.liveChat();
    const stream = await app.stream();
    const ways = [
      { type: "start", sender: sender.id, to: { contact } },
      { type: "send", conversation },
      { type: "start", sender: sender.id, to: { address: `${person.id}` } },
    ];
    for (const [index, text] of numbered(12).entries())
      stream.send({ ...ways[(index >> 1) % 3], ref: text, content: text });
    expect(await person.nextTexts(12)).toEqual(numbered(12));
  });

  test("an idempotency key is shared with HTTP, in both directions", async () => {
    const { app, sender, contact, conversation } = await cluster.liveChat();
    const stream = await app.stream();
    const { body: byHttp } = await app.send(conversation, "A", {}, { "idempotency-key": "a" });
    stream.send({ type: "send", ref: "repeat", conversation, idempotency_key: "a", content: "A" });
    stream.send({ type: "send", ref: "changed", conversation, idempotency_key: "a", content: "Not A" });
    expect((await stream.answer("repeat")).message).toEqual(byHttp);
    expect((await stream.answer("changed")).error).toMatchObject({
      type: "idempotency_conflict",
      channel_code: "body_mismatch",
    });

    const start = { sender: sender.id, to: { contact }, content: "B" };
    for (const ref of ["first", "second"]) stream.send({ type: "start", ref, idempotency_key: "b", ...start });
    const { message } = await stream.answer("first");
    expect((await stream.answer("second")).message).toEqual(message);
    expect(await app.post("/v1/messages", start, { "idempotency-key": "b" })).toMatchObject({
      status: 202,
      headers: { "idempotent-replayed": "true" },
      body: message,
    });
    expect(await acceptedTexts(app, conversation)).toEqual(["A", "B"]);
  });

  test("the gate refuses a frame as it refuses the HTTP send, and the stream stays open", async () => {
    const { app, conversation } = await cluster.chat();
    const left = await cluster.join(app);
    const { test: other } = await cluster.operatorApp();
    const foreign = await cluster.join(other, left.person);
    const stream = await app.stream();
    for (const [ref, to, content] of [
      ["unsupported_content", conversation, "x".repeat(5000)],
      ["permission", left.conversation, "Hi"],
      ["not_found", foreign.conversation, "Hi"],
    ]) {
      stream.send({ type: "send", ref, conversation: to, content });
      const { error } = (await app.send(to, content)).body;
      expect(await stream.answer(ref)).toEqual({
        type: "error",
        ref,
        error: { ...error, type: ref, request_id: expect.stringMatching(/^req_/) },
      });
    }
    stream.send({ type: "send", ref: "fine", conversation, content: "Hi" });
    expect((await stream.answer("fine")).type).toBe("ack");
  });

  test("a malformed frame gets one error, with its ref if that can be read, and the stream stays open", async () => {
    const { app, conversation } = await cluster.chat();
    const stream = await app.stream("type=reaction.added");
    const good = { type: "send", ref: "r", conversation, content: "Hi" };
    const changed = (change) => JSON.stringify({ ...good, ...change });
    for (const [data, ref, param] of [
      ["", undefined, "body"],
      ['{"type":"send","ref":"r"', undefined, "body"],
      ["null", undefined, "body"],
      ["42", undefined, "body"],
      ["[]", undefined, expect.any(String)],
      [`${"[".repeat(33)}${"]".repeat(33)}`, undefined, "body"],
      [Buffer.from(changed({})), undefined, "body"],
      [changed({ ref: undefined }), undefined, "ref"],
      [changed({ ref: {} }), undefined, "ref"],
      [changed({ type: "ack" }), "r", "type"],
      [changed({ conversation: undefined }), "r", "conversation"],
      [changed({ content: { type: "text", text: 42 } }), "r", "content.text"],
      [changed({ colour: "red" }), "r", "colour"],
      [changed({ idempotency_key: "k".repeat(256) }), "r", "idempotency_key"],
    ]) {
      stream.socket.send(data);
      const frame = await stream.frames.next();
      expect([frame.type, frame.ref, frame.error?.type, frame.error?.param], String(data)).toEqual([
        "error",
        ref,
        "invalid_request",
        param,
      ]);
    }
    stream.send({ ...good, reply_to: null, idempotency_key: null });
    expect((await stream.frames.next()).type).toBe("ack");
    expect(await acceptedTexts(app, conversation)).toEqual(["Hi"]);
  });

  test("a frame may be 2 MiB; a larger one closes its stream with 1009 and sends nothing", async () => {
    const { app, conversation } = await cluster.chat();
    const stream = await app.stream();
    const frame = (ref, bytes) => JSON.stringify({ type: "send", ref, conversation, content: ref }).padEnd(bytes);
    stream.socket.send(frame("fits", 2 ** 21));
    expect((await stream.answer("fits")).type).toBe("ack");
    stream.socket.send(frame("too large", 2 ** 21 + 1));
    expect((await stream.closed).code).toBe(1009);
    expect(await acceptedTexts(app, conversation)).toEqual(["fits"]);
  });

  test("frames sent just before the client closes still go out", async () => {
    const { app, person, conversation } = await cluster.chat();
    const stream = await app.stream();
    for (const text of numbered(5)) stream.send({ type: "send", ref: text, conversation, content: text });
    stream.socket.close();
    expect(await person.nextTexts(5)).toEqual(numbered(5));
  });
});

test("a ping gets a pong with its ref, if it has one", async () => {
  const { test: app } = await cluster.operatorApp();
  const stream = await app.stream("");
  for (const ref of [undefined, "a", 0]) stream.send({ type: "ping", ref });
  await stream.answer(0);
  expect(stream.frames.all).toEqual([{ type: "pong" }, { type: "pong", ref: "a" }, { type: "pong", ref: 0 }]);
});
