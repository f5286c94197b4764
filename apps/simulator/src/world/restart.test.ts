import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { temporaryDataDir } from "../testing/data-dir.ts";
import { clientFor, startTestSimulator } from "../testing/over-http.ts";

const journalIn = (dataDir) => join(dataDir, "simulator.jsonl");

test("bots, chats, settings, the queue and all counters outlive restarts", async () => {
  const dataDir = temporaryDataDir();
  const before = await startTestSimulator({ dataDir });
  const other = (await before.script("POST", "/bots")).body;
  const { token } = (await before.script("POST", `/bots/${other.username}/revoke`)).body;
  await before.call("setWebhook", { url: "https://example.com/", allowed_updates: ["message"] }, token);
  await before.say(8, { block: true, bot: token });
  await before.say(7, { text: "confirmed", name: "Ada" });
  await before.say(7, { text: "pending" });
  await before.call("sendMessage", { chat_id: 7, text: "answer" });
  const [, pending] = (await before.call("getUpdates")).body.result;
  await before.call("getUpdates", { offset: pending.update_id });
  await before.stop();
  // The first restart reads the changes as they were made, the second their compacted form.
  await (await startTestSimulator({ dataDir })).stop();

  const after = await startTestSimulator({ dataDir });
  expect(after.sandboxBot).toEqual(before.sandboxBot);
  await after.say(7, { text: "new" });
  expect((await after.call("getUpdates")).body.result).toMatchObject([
    pending,
    { update_id: pending.update_id + 1, message: { message_id: 4, text: "new", from: { first_name: "Ada" } } },
  ]);
  expect(await after.received(7)).toMatchObject([{ id: 3, text: "answer" }]);
  expect((await after.call("getWebhookInfo", {}, token)).body.result).toMatchObject({
    url: "https://example.com/",
    allowed_updates: ["message"],
  });
  expect((await after.call("sendMessage", { chat_id: 8, text: "a" }, token)).status).toBe(403);
});

test("a wiped simulator has a different bot", async () => {
  const [first, second] = [await startTestSimulator(), await startTestSimulator()];
  expect(first.sandboxBot.token.split(":")[0]).not.toBe(second.sandboxBot.token.split(":")[0]);
});

test("a torn last line is dropped, and a damaged earlier one is named", async () => {
  const dataDir = temporaryDataDir();
  for (const id of [1, 2, 3]) {
    const simulator = await startTestSimulator({ dataDir });
    expect((await simulator.say(7, { text: "hi" })).body.id).toBe(id);
    await simulator.stop();
    appendFileSync(journalIn(dataDir), '[{"type":"mess');
  }
  appendFileSync(journalIn(dataDir), "\n");
  await expect(startTestSimulator({ dataDir })).rejects.toThrow(/Line \d+ of .*simulator.jsonl is damaged/);
});

test("a second start on the same port leaves the running simulator's journal alone", async () => {
  const dataDir = temporaryDataDir();
  const running = await startTestSimulator({ dataDir });
  await expect(startTestSimulator({ dataDir, port: running.port })).rejects.toMatchObject({ code: "EADDRINUSE" });
  await running.say(7, { text: "written afterwards" });
  expect(readFileSync(journalIn(dataDir), "utf8")).toContain("written afterwards");
});

test("a message adds as much to the journal late as early", async () => {
  const dataDir = temporaryDataDir();
  const { say } = await startTestSimulator({ dataDir });
  const sizes = [];
  for (let count = 0; count < 40; count++) {
    await say(7, { text: "hi" });
    sizes.push(statSync(journalIn(dataDir)).size);
  }
  expect(sizes[39] - sizes[38]).toBe(sizes[11] - sizes[10]);
});

test("after kill -9 amid writes, every acknowledged message is there with its update", async () => {
  const dataDir = temporaryDataDir();
  const program = join(dataDir, "run.mjs");
  const contents = `import { startSimulator } from "../simulator.ts";
    process.send(await startSimulator({ port: 0, dataDir: process.argv[2] }));`;
  await build({
    stdin: { contents, resolveDir: import.meta.dirname },
    banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
    bundle: true,
    platform: "node",
    format: "esm",
    outfile: program,
  });
  const child = spawn(process.execPath, [program, dataDir], { stdio: ["ignore", "inherit", "inherit", "ipc"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const exited = once(child, "exit");
  const [{ url, sandboxBot }] = await once(child, "message");

  const acknowledged = [];
  const writes = Array.from({ length: 60 }, async (_, index) => {
    const { body } = await clientFor(url, sandboxBot.token).say(7, { text: `message ${index}` });
    if (acknowledged.push(body) === 20) child.kill("SIGKILL");
  });
  await Promise.allSettled([...writes, exited]);

  const { script, call } = await startTestSimulator({ dataDir });
  const messages = (await script("GET", "/people/7/chat")).body.data;
  expect(messages).toEqual(expect.arrayContaining(acknowledged));
  const updates = (await call("getUpdates")).body.result;
  expect(updates.map((update) => update.message.text)).toEqual(messages.map((message) => message.text));
});
