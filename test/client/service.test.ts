import { execFile } from "node:child_process";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { runInNewContext } from "node:vm";
import { build } from "esbuild";
import { afterEach, expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { Switchboard } from "../../packages/client/src/node.ts";
import { useCluster } from "../support/cluster.ts";
import { png } from "../support/files.ts";
import { freePort, spawnNode, spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { startProxy } from "../support/proxy.ts";
import { signIn } from "../support/sign-in.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const run = promisify(execFile);
const cluster = useCluster();
afterEach(stopProcesses);

async function chat() {
  const app = await cluster.sandboxApp();
  const { key } = app.created;
  return { app, key, sb: new Switchboard({ url: cluster.url, key }), ...(await cluster.join(app)) };
}

function follow(options, streamOptions = {}) {
  const stream = new Switchboard(options).stream({ type: "message.received", ...streamOptions });
  onTestFinished(() => stream.close());
  const events = stream[Symbol.asyncIterator]();
  async function textsUntil(last) {
    const texts = [];
    while (texts.at(-1) !== last) texts.push((await events.next()).value.data.message.content.text);
    return texts;
  }
  return { stream, textsUntil };
}

async function say({ app, person }, ...texts) {
  for (const text of texts) await person.say(text);
  await app.nextEvent("message.received", ({ data }) => data.message.content.text === texts.at(-1));
}

const idsOf = async (list) => {
  const ids = [];
  for await (const { id } of list) ids.push(id);
  return ids;
};

test("pages, files, refusals, and a send whose answer is lost", async () => {
  const it = await chat();
  const { sb, key, conversation } = it;
  await say(it, "a", "b", "c", "d");
  const ids = (await sb.events.list()).data.map(({ id }) => id);
  expect(ids).toHaveLength(5);
  expect(await idsOf(sb.events.list({ limit: 2 }))).toEqual(ids);
  expect(await idsOf(sb.events.list({ limit: 2, from: "end" }))).toEqual(ids.toReversed());
  await expect(sb.events.list({ from: "end", after: ids[0] })).rejects.toMatchObject({ param: "from", status: 400 });

  const file = await sb.files.upload(png(), { filename: "é.png", channel: "telegram" });
  expect(file.filename).toBe("é.png");
  expect(Buffer.from(await (await sb.files.download(file.id)).arrayBuffer())).toEqual(png());

  const answers = [];
  async function losingFirst(url, init) {
    const response = await fetch(url, init);
    if (answers.push(await response.clone().json()) === 1) throw new TypeError("fetch failed");
    return response;
  }
  const sent = await new Switchboard({ url: cluster.url, key, fetch: losingFirst }).messages.send(conversation, "Hi");
  expect(answers.map(({ id }) => id)).toEqual([sent.id, sent.id]);
});

test("a wrong key or cursor is thrown", async () => {
  const { key } = (await cluster.sandboxApp()).created;
  const readyWith = (key) => follow({ url: cluster.url, key }, { after: "evt_none" }).stream.ready;
  await expect(readyWith("fk_test_wrong")).rejects.toMatchObject({ type: "authentication" });
  await expect(readyWith(key)).rejects.toMatchObject({ param: "after" });
});

test("each event comes once, and a send acts once, across a killed api process", async () => {
  const it = await chat();
  const PORT = String(await freePort());
  const serve = () => spawnSwitchboard(["serve", "api"], { env: { ...cluster.env, PORT } });
  const api = serve();
  const { stream, textsUntil } = follow({ url: `http://127.0.0.1:${PORT}`, key: it.key });
  await stream.ready;
  await say(it, "1", "2");
  expect(await textsUntil("1")).toEqual(["1"]);
  const sent = stream.send(it.conversation, "Once");
  await it.person.say("3");
  await api.stop("SIGKILL");
  serve();
  await say(it, "4", "5");
  expect(await textsUntil("5")).toEqual(["2", "3", "4", "5"]);
  await sent;
  await stream.send(it.conversation, "End");
  expect(await it.person.nextTexts(2)).toEqual(["Once", "End"]);
});

test("a connection that falls silent before its first event loses nothing, and replays nothing older", async () => {
  const it = await chat();
  await say(it, "old");
  const proxy = await startProxy(cluster.url);
  const { stream, textsUntil } = follow({ url: proxy.url, key: it.key }, { heartbeatMs: 300, onReconnect: proxy.mend });
  await stream.ready;
  proxy.silence();
  await say(it, "new");
  expect(await textsUntil("new")).toEqual(["new"]);
});

test.each(["cut", "mend"])("a stream on an empty log misses nothing (%s)", async (fault) => {
  const { app, bot } = await cluster.liveApp();
  const proxy = await startProxy(cluster.url);
  const { stream, textsUntil } = follow({ url: proxy.url, key: app.key });
  await stream.ready;
  proxy[fault]();
  await say({ app, person: cluster.person(bot.username) }, "1", "2");
  proxy.mend();
  expect(await textsUntil("2")).toEqual(["1", "2"]);
});

test("a slow reader holds few events, can still send, and gets the rest later", async () => {
  const it = await chat();
  let connections = 0;
  class Counted extends WebSocket {
    number = ++connections;
  }
  const { stream, textsUntil } = follow({ url: cluster.url, key: it.key, WebSocket: Counted }, { maxBuffered: 2 });
  await stream.ready;
  await say(it, "1", "2", "3", "4", "5");
  await stream.send(it.conversation, "Busy");
  expect(await textsUntil("5")).toEqual(["1", "2", "3", "4", "5"]);
  expect(connections).toBeGreaterThan(1);
});

test("the tarball type-checks and runs in an empty folder, on Node and with only web globals", async () => {
  const cwd = await mkdtemp(join(tmpdir(), "switchboard-client-"));
  onTestFinished(() => rm(cwd, { recursive: true }));
  // Other tests are reading the build, so it is not made again.
  const packed = await run("npm", ["pack", "--ignore-scripts", "--json", join(ROOT, "packages/client")], { cwd });
  const home = join(cwd, "node_modules/@switchboard/client");
  await mkdir(home, { recursive: true });
  await run("tar", ["-xzf", JSON.parse(packed.stdout)[0].filename, "--strip-components=1", "-C", home], { cwd });
  const { dependencies } = JSON.parse(await readFile(join(home, "package.json"), "utf8"));
  expect(Object.keys(dependencies)).toEqual(["ws"]);
  await run("cp", ["-R", join(ROOT, "node_modules/ws"), "node_modules"], { cwd });

  await writeFile(
    join(cwd, "agent.mts"),
    `import { Switchboard, type ClientOptions, signWebhook, verifyWebhook } from "@switchboard/client";
    export async function echo(options: ClientOptions) {
      const stream = new Switchboard(options).stream({ type: "message.received" });
      await verifyWebhook({ body: "{}", secret: "a", signature: await signWebhook({ body: "{}", secret: "a" }) });
      await stream.ready;
      console.log("ready");
      for await (const { conversation, data: { message: { content } } } of stream) {
        // @ts-expect-error Only some content has text.
        content.text;
        if (content.type === "text") return await stream.send(conversation.id, content.text);
      }
    }`,
  );
  const flags = ["--strict", "--module", "nodenext", "--target", "es2022", "--lib", "es2022,dom"];
  await run(join(ROOT, "node_modules/.bin/tsc"), [...flags, "agent.mts"], { cwd }).catch(({ stdout }) =>
    expect.fail(stdout),
  );

  const { key, person } = await chat();
  const options = JSON.stringify({ url: cluster.url, key });
  const agent = spawnNode(["-e", `import("./agent.mjs").then(({ echo }) => echo(${options}))`], { cwd });
  await agent.waitFor(/ready/);
  await person.say("Node");
  expect((await person.next()).text).toBe("Node");
  expect((await agent.exited).code).toBe(0);

  const entryPoints = [join(cwd, "agent.mjs")];
  const web = await build({ entryPoints, bundle: true, write: false, platform: "browser", globalName: "agent" });
  const names =
    "fetch crypto URL URLSearchParams Headers FormData Blob AbortController AbortSignal TextEncoder TextDecoder setTimeout clearTimeout";
  const globals = Object.fromEntries(names.split(" ").map((name) => [name, globalThis[name]]));
  const console = { log: () => person.say("Web") };
  await runInNewContext(`${web.outputFiles[0].text} agent.echo(${options})`, { ...globals, WebSocket, console });
  expect((await person.next()).text).toBe("Web");
});

test("stream.start reaches a contact once under its key, and throws a refusal", async () => {
  const { app, sender, person, contact, conversation } = await cluster.liveChat();
  const { stream } = follow({ url: cluster.url, key: app.key });
  const start = (content, options) => stream.start({ sender: sender.id, to: { contact }, content }, options);
  const first = await start("One", { idempotencyKey: "one" });
  expect(first.conversation).toBe(conversation);
  expect((await start("One", { idempotencyKey: "one" })).id).toBe(first.id);
  await expect(start("")).rejects.toMatchObject({ type: "invalid_request" });
  await start("Two");
  expect(await person.nextTexts(2)).toEqual(["One", "Two"]);
});

test("the device flow claims a sandbox app and gives a key that works", async () => {
  const { created } = await cluster.sandboxApp();
  const { device } = new Switchboard({ url: cluster.url });
  const started = await device.start({ claim_token: created.claim_token });
  await (await signIn(cluster)).post("/device/approve", { user_code: started.user_code });
  const answer = await device.wait({ ...started, interval: 0 });
  expect(answer).toMatchObject({ status: "approved", claimed: true });
  expect((await new Switchboard({ url: cluster.url, key: answer.key }).app.get()).app.id).toBe(created.app.id);
});
