// All of this runs in a project that `switchboard init` made, from the packed tarball and outside the checkout.
import { execFile } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { projectPath } from "@switchboard/shared/util/project-path";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { descendantsOf, freePorts, sharedServers, survivors } from "../cli/helpers.ts";
import { openGroup } from "../groups/helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { createPerson } from "../support/person.ts";
import { spawnNode, stopProcesses } from "../support/processes.ts";
import { startModel } from "./model.ts";

const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });
const run = promisify(execFile);
let [folder, project] = ["", ""];
const init = (name) => run(join(folder, "node_modules/.bin/switchboard"), ["init", name], { cwd: folder });
const npm = (args, env) => spawnNode(args, { program: "npm", cwd: project, env });
const startAgent = (file, app, env) =>
  spawnNode([file], { cwd: project, env: { SWITCHBOARD_URL: cluster.url, SWITCHBOARD_KEY: app.key, ...env } });

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), "switchboard init "));
  project = join(folder, "My Agent");
  const packed = await run("npm", ["pack", "--ignore-scripts", "--pack-destination", folder], { cwd: projectPath() });
  await run(
    "npm",
    ["install", "--offline", "--no-audit", "--prefix", folder, `./${packed.stdout.trim().split("\n").at(-1)}`],
    { cwd: folder },
  );
  await init("My Agent");
  const { devDependencies } = JSON.parse(await readFile(projectPath("package.json"), "utf8"));
  const chatSdk = ["chat", "@chat-adapter/state-memory"].map((name) => `${name}@${devDependencies[name]}`);
  await run("npm", ["install", "--prefer-offline", "--no-audit", "--prefix", project, ...chatSdk], { cwd: project });
  await cp(projectPath("test/frameworks/chat-bot.mjs"), join(project, "chat-bot.mjs"));
  await cp(join(project, "node_modules/switchboard/examples/clinic/agent.mjs"), join(project, "clinic.mjs"));
}, 300_000);
afterEach(stopProcesses);
afterAll(() => rm(folder, { recursive: true, force: true }));

describe("the generated project", () => {
  test("passes its test and its type check", async () => {
    expect(await npm(["test"]).exited).toMatchObject({ code: 0, stdout: expect.stringMatching(/pass 1/) });
    expect(await npm(["run", "check"]).exited).toMatchObject({ code: 0 });
  });

  test("is never written over", async () => {
    await expect(init("My Agent")).rejects.toMatchObject({
      stderr: expect.stringContaining("name a new or empty folder"),
    });
  });

  test("under dev, prints a chat link, takes a model from .env, and reloads without losing the turn in hand", async () => {
    const modelEvents = new EventEmitter();
    const thinking = once(modelEvents, "thinking");
    const model = await startModel(({ messages: [{ content }], say }) =>
      content.includes("pirate") ? say("Ahoy") : modelEvents.emit("thinking"),
    );
    const env = { ...(await freePorts()), ...(await sharedServers()) };
    await writeFile(join(project, ".env"), `OPENAI_MODEL=mock\nOPENAI_BASE_URL=${model.url}\n`);
    const dev = npm(["run", "dev"], env);

    const [, link] = await dev.waitFor(/Chat +(\S+)\n.*Answering with mock/s);
    const person = createPerson(`http://127.0.0.1:${env.SIMULATOR_PORT}`);
    await person.say(`/start ${new URL(link).searchParams.get("start")}`);
    await person.next();
    await person.say("Hello");
    await thinking;
    const agent = join(project, "src/agent.ts");
    await writeFile(agent, (await readFile(agent, "utf8")).replace("helpful assistant", "pirate"));
    expect((await person.next()).text).toBe("Ahoy");

    const started = descendantsOf(dev.pid);
    expect((await dev.pressCtrlC()).stdout).not.toContain("Force killing");
    await expect.poll(() => survivors(started)).toEqual([]);
  });

  test("dev --live gives any command the same live key on each start, and ends when that does", async () => {
    const env = { ...(await freePorts()), ...(await sharedServers()), DATA_DIR: join(folder, "live") };
    const args = ["node_modules/.bin/switchboard", "dev", "--live", "--", "node", "-p", "process.env.SWITCHBOARD_KEY"];
    const start = async () => /fk_live_\w+/.exec((await spawnNode(args, { cwd: project, env }).exited).stdout)[0];
    expect(await start()).toBe(await start());
  });

  test("has the SDK that a running service gives out", async () => {
    const served = Buffer.from(await (await fetch(`${cluster.url}/sdk.tgz`)).arrayBuffer());
    expect(served.equals(await readFile(join(project, "vendor/switchboard-client.tgz")))).toBe(true);
  });
});

describe("the clinic's assistant", () => {
  const CHATS = {
    telegram: () => cluster.liveChat(),
    imessage: () => cluster.lineChat(),
    whatsapp: () => cluster.numberChat(),
    slack: () => cluster.teamChat("slack"),
    discord: () => cluster.teamChat("discord"),
  };

  function think({ messages, last, say, call }) {
    if (last.role === "tool")
      return last.content.startsWith("[") ? call("book", { time: JSON.parse(last.content)[0] }) : say(last.content);
    if (last.content === "A visit, please") return call("find_slots");
    if (last.content.endsWith("nurse")) return call("hand_off");
    return say(`Messages so far: ${messages.filter(({ role }) => role === "user").length}`);
  }

  test("is under 80 lines", async () => {
    expect((await readFile(join(project, "clinic.mjs"), "utf8")).split("\n").length).toBeLessThan(80);
  });

  test.each(Object.keys(CHATS))("books, reminds, stops and hands off on %s", async (channel) => {
    const { app, person, conversation, sender, number } = await CHATS[channel]();
    if (number) {
      const components = [{ type: "body", text: "Your visit is in two hours." }];
      await app.post("/v1/templates", {
        sender: sender.id,
        name: "visit_reminder",
        language: "en",
        category: "utility",
        components,
      });
      await cluster.simulate("POST", `/numbers/${number.id}/templates/visit_reminder`, { event: "APPROVED" });
      await app.nextEvent("template.status_changed", ({ data }) => data.template.status === "approved");
    }
    const agent = startAgent("clinic.mjs", app, (await startModel(think)).env);
    const answerTo = (text) => person.say(text).then(async () => (await person.next()).text);
    const state = async () => (await app.get(`/v1/conversations/${conversation}`)).body;
    expect((await person.next()).text, agent.output()).toBe("Messages so far: 1");
    expect(await answerTo("Hello again")).toBe("Messages so far: 2");

    expect(await answerTo("A visit, please")).toBe("Let me look at the calendar.");
    const question = await person.next();
    expect(question.text, agent.output()).toMatch(/^Shall I book/);
    await (channel === "imessage" ? person.say("Approve") : person.act({ tap: "Approve" }));
    expect((await person.next()).text, agent.output()).toBe("Booked, and a reminder is set.");
    expect((await app.get("/v1/messages?scheduled=true")).body.data).toMatchObject([
      { author: "system", content: { text: "Your visit is in two hours." } },
    ]);

    expect(await answerTo("STOP"), agent.output()).toBe("You will get no more reminders.");
    expect((await state()).opted_out_at).toBeTruthy();
    await answerTo("A visit, please");
    await person.next();
    await (channel === "imessage" ? person.say("Approve") : person.act({ tap: "Approve" }));
    expect((await person.next()).text).toMatch(/^Booked, with no reminder/);
    expect(await answerTo("It won't stop, get a nurse"), agent.output()).toBe("I'll get a colleague.");
    await expect.poll(state).toMatchObject({ control: "human" });
    expect((await agent.stop()).stderr).toBe("");
  });
});

describe("a Chat SDK bot", () => {
  test("answers, streams, edits, sends and reads files, and hears buttons and reactions", async () => {
    const { app, person } = await cluster.liveChat();
    const bot = startAgent("chat-bot.mjs", app);
    const answerTo = (action) => person.act(action).then(person.next);
    expect(await person.next(), bot.output()).toMatchObject({
      text: expect.stringMatching(/^Hello, \w/),
      entities: [{ type: "bold" }],
    });
    await bot.waitFor(/Ready/);
    expect((await answerTo({ text: "*plain*" })).text).toBe("Heard: *plain*");
    expect((await answerTo({ text: "history" })).text).toBe("you: *plain*\nme: Heard: *plain*\nyou: history");
    expect((await answerTo({ text: "menu" })).text).toBe("Menu\n\nPick one.");
    expect((await answerTo({ tap: "Tea" })).text).toBe("One green tea");
    expect((await answerTo({ reaction: "👍" })).text).toBe("Glad you like it");
    expect((await answerTo({ text: "stream" })).text).toBe("Piece by piece");
    expect((await answerTo({ text: "broken" })).text).toMatch(/^Sorry/);
    expect((await answerTo({ photo: true })).file).toMatchObject({ kind: "photo" });
    await person.say("edit");
    await expect.poll(async () => (await person.received()).at(-1).text).toBe("Done ✅");
  });

  test("gives no stale answer to someone who writes again", async () => {
    const { app, person } = await cluster.liveChat();
    const bot = startAgent("chat-bot.mjs", app);
    await person.next();
    await person.say("slow");
    await bot.waitFor(/Thinking/);
    await person.say("never mind");
    await app.nextEvent("message.received", ({ data }) => data.message.content.text === "never mind");
    bot.write("Go on\n");
    expect((await person.next()).text).toBe("Heard: slow\nnever mind");
  });

  test("does not answer twice when the person writes between its post and its handler's end", async () => {
    const { app, person } = await cluster.liveChat();
    const bot = startAgent("chat-bot.mjs", app);
    await person.next();
    await person.say("linger");
    await person.next();
    await person.say("thanks");
    await app.nextEvent("message.received", ({ data }) => data.message.content.text === "thanks");
    bot.write("Go on\n");
    expect((await person.next()).text).toBe("Heard: thanks");
  });

  test("does not post again what it posted before it was stopped", async () => {
    const { app, person } = await cluster.liveChat();
    const lastTurn = async () => (await app.get("/v1/turns")).body.data[0];
    const first = startAgent("chat-bot.mjs", app);
    await person.next();
    await expect.poll(lastTurn).toMatchObject({ status: "answered" });
    await person.say("linger");
    await person.next();
    await first.stop("SIGINT");
    startAgent("chat-bot.mjs", app).write("Go on\n");
    await expect.poll(lastTurn).toMatchObject({ text: "linger", status: "answered" });
    await person.say("Again");
    expect((await person.next()).text).toMatch(/^Hello/);
  });

  test("acts once on a tap, and says so, though the person writes meanwhile", async () => {
    const { app, person } = await cluster.liveChat();
    const bot = startAgent("chat-bot.mjs", app, { SLOW_TILL: "1" });
    await person.next();
    await person.say("menu");
    await person.next();
    await person.act({ tap: "Tea" });
    await bot.waitFor(/Charged/);
    await person.say("hello?");
    await app.nextEvent("message.received", ({ data }) => data.message.content.text === "hello?");
    bot.write("Go on\n");
    expect(await person.nextTexts(2)).toEqual(["One green tea", "Heard: hello?"]);
    expect(bot.output().match(/Charged/g)).toHaveLength(1);
  });

  test("answers each of a group's people who write at once", async () => {
    const { app, member, sent } = await openGroup(cluster);
    startAgent("chat-bot.mjs", app);
    await Promise.all(["Ada", "Bob", "Cy"].map((name) => member(name).say("Jeeves?")));
    expect((await sent(3)).map(({ text }) => text.split(/\W/)[0])).toEqual(["Hello", "Heard", "Heard"]);
  });
});
