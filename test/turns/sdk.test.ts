import { once } from "node:events";
import { createServer } from "node:http";
import { nodeListener, Switchboard, turnStream, turnWebhook } from "@switchboard/client";
import { projectPath } from "@switchboard/shared/util/project-path";
import { afterEach, expect, onTestFinished, test } from "vitest";
import { bodyOf } from "../support/body.ts";
import { useCluster } from "../support/cluster.ts";
import { hear } from "../support/deliveries.ts";
import { freePort, spawnNode, stopProcesses } from "../support/processes.ts";
import { turnsOf } from "../support/turns.ts";

const cluster = useCluster({ timing: { textStallMs: 300, draftEveryMs: 100 } });
afterEach(stopProcesses);

const soon = (read) => expect.poll(read, { timeout: 15_000 });
const screenOf = async (person) => (await person.received()).slice(1).map(({ text }) => text);
const pendingOf = async (app) => (await app.get("/v1/webhook_deliveries?status=pending")).body.data;

async function serve(listener) {
  const server = createServer(listener);
  await once(server.listen(await freePort(), "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A model that thinks until the test answers, and notes any call that begins while its conversation has one open. */
async function startModel() {
  const calls = [];
  const overlaps = [];
  const url = await serve(async (request, response) => {
    const call = { ...JSON.parse(await bodyOf(request)), response, isOpen: true };
    overlaps.push(...calls.filter((it) => it.isOpen && it.conversation === call.conversation).map((it) => it.text));
    response.on("close", () => Object.assign(call, { isOpen: false }));
    calls.push(call);
  });
  async function asked(text) {
    const find = () => calls.find((it) => it.isOpen && it.text === text);
    await soon(find).toBeDefined();
    return find();
  }
  return { url, calls, overlaps, asked };
}

/** Takes the replicas in turn, and passes over one that is dead. */
function startBalancer(ports) {
  let turn = 0;
  return serve(async (request, response) => {
    const headers = Object.entries(request.headers).filter(([name]) => name.startsWith("service-"));
    const post = { method: "POST", headers, body: await bodyOf(request) };
    for (const _ of ports) {
      const answer = await fetch(`http://127.0.0.1:${ports[turn++ % ports.length]}`, post).catch(() => {});
      if (answer) return response.writeHead(answer.status).end(await answer.text().catch(() => ""));
    }
    response.writeHead(502).end();
  });
}

/** Replicas as processes of their own, which claim or stand behind a held webhook. */
async function startReplicas(way, app, model, count, more = {}) {
  const ports = [];
  const settings = { events: ["message.received"], ack_timeout_seconds: 60, merge_window_ms: 200 };
  const endpoint =
    way === "a webhook" && (await app.post("/v1/webhook_endpoints", { url: await startBalancer(ports), ...settings }));
  const env = {
    SWITCHBOARD_URL: cluster.url,
    SWITCHBOARD_KEY: app.key,
    SECRET: endpoint.body?.secret ?? "",
    MODEL_URL: model.url,
    ...more,
  };
  const replicas = Array.from({ length: count }, () => spawnNode([projectPath("test/turns/replica.mjs")], { env }));
  for (const replica of replicas) ports.push((await replica.waitFor(/on (\d+)\./))[1]);
  return (call) => replicas.find(({ pid }) => pid === call.pid);
}

const WAYS = ["a webhook", "claims"];

test.each(WAYS)(
  "on %s, three replicas answer every burst once, freshly and in turn, though one is killed",
  async (way) => {
    const { test: app } = await cluster.operatorApp();
    const model = await startModel();
    const replicaOf = await startReplicas(way, app, model, 3);
    const people = [];
    for (const name of "abcdef") people.push({ name, ...(await cluster.join(app)).person });

    // Each writes a burst, and interrupts its turn: half of them while the answer is already streaming.
    await Promise.all(
      people.map(async ({ name, say, next }, index) => {
        const lines = [1, 2, 3, 4].map((number) => name + number);
        for (const line of lines.slice(0, 3)) await say(line);
        const stale = await model.asked(lines.slice(0, 3).join("\n"));
        if (index % 2) stale.response.setHeader("stream", "1").write("Stale");
        await say(lines[3]);
        // The last two race the news of the interruption.
        if (index >= 4) await soon(() => isLogged(lines[3])).toBe(true);
        if (index >= 4) stale.response.end("Stale");
        const fresh = await model.asked(lines.join("\n"));
        if (index % 2) fresh.response.setHeader("stream", "1");
        fresh.response.end(`Answer to ${name}`);
        await next();
      }),
    );
    async function isLogged(text) {
      const { data } = (await app.get("/v1/events?type=message.received&limit=100")).body;
      return data.some((event) => event.data.message.content.text === text);
    }
    expect(new Set(model.calls.map(({ pid }) => pid)).size).toBe(3);
    await soon(() => pendingOf(app)).toEqual([]);

    const [a, b] = people;
    await a.say("killed mid-turn");
    const doomed = await model.asked("killed mid-turn");
    doomed.response.setHeader("stream", "1").write("Half an");
    await replicaOf(doomed).stop("SIGKILL");
    await b.say("not held up");
    (await model.asked("not held up")).response.end("By a living replica");
    await b.next();

    cluster.clock.advance({ seconds: 61 });
    (await model.asked("killed mid-turn")).response.end("By another replica");
    await soon(() => pendingOf(app)).toEqual([]);
    const later = { a: ["By another replica"], b: ["By a living replica"] };
    await soon(() => Promise.all(people.map(screenOf))).toEqual(
      people.map(({ name }) => [`Answer to ${name}`, ...(later[name] ?? [])]),
    );
    expect(model.overlaps).toEqual([]);
  },
);

test.each(WAYS)("on %s, SIGTERM lets a turn finish, and then ends the process", async (way) => {
  const { app, person } = await cluster.chat();
  const model = await startModel();
  const replicaOf = await startReplicas(way, app, model, 1);
  await person.say("Hello");
  const call = await model.asked("Hello");
  const stopped = replicaOf(call).stop("SIGTERM");
  call.response.end("Finished");
  expect(await stopped).toMatchObject({ code: 0 });
  expect((await person.next()).text).toBe("Finished");
});

test.each(WAYS)("on %s, SIGTERM moves a turn that cannot finish, with no wait for its lease", async (way) => {
  const { app, person } = await cluster.chat();
  const model = await startModel();
  const replicaOf = await startReplicas(way, app, model, 2, { DRAIN_MS: "0" });
  await person.say("Hello");
  await replicaOf(await model.asked("Hello")).stop("SIGTERM");
  (await model.asked("Hello")).response.end("Moved");
  expect((await person.next()).text).toBe("Moved");
  expect((await turnsOf(app).list()).at(-1)).toMatchObject({ status: "released" });
});

async function onWebhook(sb, handler, options, ack_timeout_seconds = 60) {
  const url = await serve(nodeListener((request) => webhook(request)));
  const { secret } = await sb.webhookEndpoints.create({ url, ack_timeout_seconds });
  const webhook = turnWebhook(sb, handler, { secret, ...options });
  return url;
}

async function onStream(sb, handler, options, seconds = 60) {
  const stop = new AbortController();
  const settings = { ...options, mergeWindowMs: 0, leaseSeconds: seconds, signal: stop.signal };
  const { ready, done } = turnStream(sb, handler, settings);
  onTestFinished(() => {
    stop.abort();
    return done;
  });
  await ready;
}

async function meet(mount, handler, seconds = undefined, options = {}) {
  const chat = await cluster.chat();
  const sb = new Switchboard({ url: cluster.url, key: chat.app.key });
  const errors = [];
  const onError = (error) => errors.push(error);
  const url = await mount(sb, handler, { apology: "Oops", onError, ...options }, seconds);
  return { ...chat, sb, errors, url };
}

const MOUNTS = [
  ["a webhook", onWebhook],
  ["claims", onStream],
];

test.each(MOUNTS)("on %s, no failure is met with silence", async (_, mount) => {
  const answers = {
    throws: () => Promise.reject(new Error("No model")),
    async *"breaks off"() {
      yield "Half";
      throw new Error("Cut");
    },
    refused: () => ({ type: "media", file_id: "nothing" }),
    buttons: () => ({ type: "buttons", text: "When?", buttons: [{ id: "7", label: "At 7" }] }),
  };
  const { person, errors } = await meet(mount, ({ text }) => answers[text]());
  for (const text of Object.keys(answers)) {
    await person.say(text);
    expect((await person.next()).text).toBe(text === "buttons" ? "When?" : "Oops");
  }
  expect(errors).toMatchObject([{ message: "No model" }, { message: "Cut" }, { name: "SwitchboardError" }]);
});

test.each(MOUNTS)("on %s, an aside answers nothing, and an interrupted turn's messages go on", async (_, mount) => {
  const reasons = [];
  const { person } = await meet(mount, async ({ text, history, signal, say }) => {
    if (text !== "slow") return `${text} after ${history.map(({ content }) => content.text)}`;
    await say("One moment");
    if (!signal.aborted) await once(signal, "abort");
    reasons.push(signal.reason.reason);
    return "Stale";
  });
  for (const text of ["slow", "more", "next"]) {
    await person.say(text);
    await person.next();
  }
  const second = "slow\nmore after One moment";
  expect(await screenOf(person)).toEqual(["One moment", second, `next after slow,One moment,more,${second}`]);
  expect(reasons).toEqual(["superseded"]);
});

test.each([
  ["a text", () => "Stale"],
  ["a streamed text", () => ReadableStream.from(["Stale"])],
])("the gate stops %s whose replica never heard of the interruption", async (_, stale) => {
  const { app, person } = await cluster.chat();
  const deaf = (url, init) => (url.includes("?wait=") ? Promise.reject(new Error("Down")) : fetch(url, init));
  const sb = new Switchboard({ url: cluster.url, key: app.key, fetch: deaf });
  async function interruptItself({ text }) {
    if (text !== "one") return text;
    await person.say("two");
    await app.nextEvent("message.received", ({ data }) => data.message.content.text === "two");
    return stale();
  }
  await onWebhook(sb, interruptItself, {});
  await person.say("one");
  expect((await person.next()).text).toBe("one\ntwo");
});

test("the signal fires when staff take over, and when the time is up", async () => {
  const signals = {};
  const stuck = ({ text, signal }) => {
    signals[text] ??= signal;
    return text === "late" ? new Promise(() => {}) : once(signal, "abort").then(() => "Stale");
  };
  const [late, taken] = [await meet(onWebhook, stuck, 60, { timeoutMs: 200 }), await meet(onStream, stuck)];
  await Promise.all([late.person.say("late"), taken.person.say("taken")]);
  await soon(() => signals.taken).toBeDefined();
  await taken.sb.conversations.update(taken.conversation, { control: "human" });

  expect((await late.person.next()).text).toBe("Oops");
  expect(signals.late.reason.reason).toBe("timeout");
  await soon(() => signals.taken.reason?.reason).toBe("human_in_control");
  await taken.sb.messages.send(taken.conversation, { content: "Staff here", author: "human" });
  expect((await taken.person.next()).text).toBe("Staff here");
});

test("the webhook hands its work to waitUntil, refuses what is unsigned, and says when it cannot hold", async () => {
  const work = [];
  const waitUntil = (promise) => work.push(promise);
  const { app, sb, person, errors, url } = await meet(onWebhook, () => "Hi", 60, { waitUntil });
  expect((await fetch(url, { method: "POST", body: "{}" })).status).toBe(401);
  await person.say("Hello");
  await soon(() => work.length).toBe(1);
  await work[0];
  expect((await person.next()).text).toBe("Hi");
  await soon(() => pendingOf(app)).toEqual([]);

  const [{ id }] = (await sb.webhookEndpoints.list()).data;
  await sb.webhookEndpoints.update(id, { ack_timeout_seconds: 0 });
  await person.say("Again");
  await soon(() => errors[0]?.message).toContain("ack_timeout_seconds");
});

test("what was written while no agent ran is answered when one starts", async () => {
  const { app, person } = await cluster.chat();
  const start = () =>
    turnStream(new Switchboard({ url: cluster.url, key: app.key }), ({ text }) => `Re: ${text}`, { mergeWindowMs: 0 });
  const first = start();
  await first.ready;
  await first.drain();
  await hear(app, person, "Anyone?");
  const second = start();
  expect((await person.next()).text).toBe("Re: Anyone?");
  await second.drain();
});

test.each(MOUNTS)("on %s, a returned text is markdown, and a turn has its contact", async (_, mount) => {
  const { person, contact } = await meet(mount, (turn) => `**Hello** \`${turn.contact.id}\``);
  await person.say("Hi");
  expect(await person.next()).toMatchObject({
    text: `Hello ${contact}`,
    entities: [{ type: "bold" }, { type: "code" }],
  });
});

test.each([
  ["say", (turn, _, buttons) => turn.say(buttons)],
  ["a send of its own", (turn, sb, buttons) => sb.messages.send(turn.conversation.id, buttons)],
  ["nothing", () => {}],
])("an empty stream is no failure after a tool has sent buttons by %s", async (way, tool) => {
  const buttons = { type: "buttons", text: "When?", buttons: [{ id: "7", label: "At 7" }] };
  const { app, sb, person } = await meet(onStream, async function* (turn) {
    await tool(turn, sb, buttons);
    yield "";
  });
  await person.say("A table");
  await soon(() => turnsOf(app).list("status=answered")).toHaveLength(1);
  await person.next();
  expect((await sb.messages.list((await sb.conversations.list()).data[0].id)).data).toHaveLength(2);
  expect(await screenOf(person)).toEqual([way === "nothing" ? "Oops" : "When?"]);
});

test("an empty stream is a failure after a notice from another job", async () => {
  const { sb, person } = await meet(onStream, async function* (turn) {
    await sb.messages.send(turn.conversation.id, { content: "Your parcel has shipped.", author: "system" });
    yield "";
  });
  await person.say("A table");
  expect(await person.nextTexts(2)).toEqual(["Your parcel has shipped.", "Oops"]);
});

test.each(MOUNTS)(
  "on %s, a stream outlasts a slow tool and its first lease, and say keeps its place",
  async (_, mount) => {
    const outlastLease = async ({ claim, created_at }) => {
      const leaseMs = async () => Date.parse((await sb.turns.get(claim)).expires_at) - Date.parse(created_at);
      await soon(leaseMs).toBeGreaterThan(6000);
    };
    const { sb, person, errors } = await meet(
      mount,
      async function* (turn) {
        yield "Let me look.";
        void turn.say("Searching");
        yield "We have ";
        await outlastLease(turn);
        yield "19:00.";
      },
      3,
    );
    await person.say("A table");
    expect(await person.nextTexts(3)).toEqual(["Let me look.", "Searching", "We have 19:00."]);
    expect(errors).toEqual([]);
  },
);

test("a streamed answer whose request breaks is sent whole", async () => {
  const { app, person } = await cluster.chat();
  const cut = (url, init) => (url.includes("/stream") ? Promise.reject(new Error("Cut")) : fetch(url, init));
  await onStream(
    new Switchboard({ url: cluster.url, key: app.key, fetch: cut }),
    () => ReadableStream.from(["In ", "one"]),
    {},
  );
  await person.say("Hi");
  expect((await person.next()).text).toBe("In one");
});

test.each(MOUNTS)("on %s, no more handlers run than concurrency allows", async (_, mount) => {
  const gates = [];
  const handler = ({ text }) => new Promise((resolve) => gates.push(() => resolve(text)));
  const { app } = await meet(mount, handler, 60, { concurrency: 2 });
  const people = [];
  for (const text of "abc") {
    people.push((await cluster.join(app)).person);
    await hear(app, people.at(-1), text);
    await soon(() => gates.length).toBe(Math.min(people.length, 2));
  }
  for (const [index, person] of people.entries()) {
    expect(gates).toHaveLength(index === 0 ? 2 : 3);
    gates[index]();
    expect((await person.next()).text).toBe("abc"[index]);
    await soon(() => gates.length).toBe(3);
  }
});

test("with no apology a failed turn is tried again, under the same id", async () => {
  const ids = [];
  function flaky({ id, attempt }) {
    ids.push(id);
    if (attempt === 1) throw new Error("No model");
    return "At last";
  }
  const { app, person } = await meet(onStream, flaky, 60, { apology: null });
  const { data } = await hear(app, person, "Hi");
  await soon(() => turnsOf(app).list("status=released")).toMatchObject([{ error: "No model" }]);
  cluster.clock.advance({ seconds: 1 });
  expect((await person.next()).text).toBe("At last");
  expect(ids).toEqual([data.message.id, data.message.id]);
});
