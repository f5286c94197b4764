import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Switchboard, turnWebhook, verifyWebhook } from "@switchboard/client";
import { afterEach, describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { hear } from "../support/deliveries.ts";
import { freePort, spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { echo, startReceiver, subscribe } from "../support/receiver.ts";
import { signIn } from "../support/sign-in.ts";
import { keyWith } from "../support/team.ts";
import { awkwardFolder } from "./helpers.ts";

const cluster = useCluster();
afterEach(stopProcesses);

const envOf = (app) => ({ SWITCHBOARD_URL: cluster.url, SWITCHBOARD_KEY: app.key });
const run = (app, args, input = "") => spawnSwitchboard(args, { env: envOf(app), input });
const objects = (output) => output.trim().split("\n").map(JSON.parse);
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const STEERING = "\u001b]0;title\u0007\u009b2J\u202e\r\nforged";

async function listen(app, url, ...more) {
  const listener = run(app, ["listen", "--forward-to", url, ...more]);
  const [secret] = await listener.waitFor(/whsec_\w+/);
  return { ...listener, secret };
}

describe("listen", () => {
  test("carries turns to turnWebhook with no option, and to any handler with --turns", async () => {
    const { app, person } = await cluster.chat();
    const errors = [];
    const options = { secret: "whsec_dev", onError: (error) => errors.push(error) };
    const webhook = turnWebhook(
      new Switchboard({ url: cluster.url, key: app.key }),
      ({ text }) => `Re: ${text}`,
      options,
    );
    const behind = await startReceiver(async (_, __, { raw, headers }) => {
      return (await webhook(new Request("http://localhost/", { method: "POST", headers, body: raw }))).status;
    });
    const first = await listen(app, behind.url, "--secret", "whsec_dev");
    for (const text of ["one", "two"]) {
      await person.say(text);
      expect((await person.next()).text).toBe(`Re: ${text}`);
    }
    expect(errors).toEqual([]);
    await first.pressCtrlC();

    const plain = await startReceiver(({ type, data }) =>
      type === "message.received" ? { reply: data.burst.map(({ content }) => content.text).join("+") } : 204,
    );
    for (const text of ["a", "b"]) await hear(app, person, text);
    await listen(app, plain.url, "--turns");
    expect((await person.next()).text).toBe("a+b");
    await plain.until((all) => all.some(({ event }) => event.data.message?.content.text === "a+b"));
  });

  test("posts what the dispatcher posts, and a second run has the same secret and repeats no reply", async () => {
    const { app, person, conversation } = await cluster.chat();
    const after = await app.lastEventId();
    const dispatched = await subscribe(app);
    let reply = ["one", "two"];
    const handler = await startReceiver(() => ({ reply }));
    const first = await listen(app, handler.url.replace("http://", ""), "--type", "message.received");
    await person.say("héllo 👋");

    const [ours, theirs] = [await handler.next(), await dispatched.next()];
    const timeless = ({ raw }) => raw.replace(/"delivered_at":"[^"]+"/, "");
    expect(timeless(ours)).toBe(timeless(theirs));
    expect(ours.headers).toEqual({
      ...theirs.headers,
      host: new URL(handler.url).host,
      "service-signature": expect.any(String),
      "service-listen": "true",
      "service-delivery": expect.stringMatching(/^dlv_\w{26}$/),
    });
    await verifyWebhook({ body: ours.raw, signature: ours.headers["service-signature"], secret: first.secret });
    expect(await person.nextTexts(2)).toEqual(["one", "two"]);
    expect(await first.pressCtrlC()).toMatchObject({ code: 130, stderr: "" });

    reply = ["one", "another"];
    const second = await listen(app, handler.url, "--after", after, "--json");
    await second.waitFor(/reply_skipped/);
    expect(second.secret).toBe(first.secret);
    const { body } = await app.get(`/v1/conversations/${conversation}/messages`);
    expect(body.data.filter(({ direction }) => direction === "out").map(({ content }) => content.text)).toEqual([
      "two",
      "one",
    ]);
  });

  test("keeps a conversation in order while its handler is down or failing, and holds up no other", async () => {
    const { app, person, conversation } = await cluster.chat();
    const other = await cluster.join(app);
    let isBroken = true;
    const handler = await startReceiver((event) =>
      isBroken && event.conversation.id === conversation ? 500 : echo(event),
    );
    const { port } = handler.server.address();
    handler.server.close();
    const listener = await listen(app, handler.url, "--type", "message.received", "--secret", "whsec_mine");
    await person.say("a");
    await person.say("b");
    await listener.waitFor(/refused: nothing listens.*Start the handler/);
    await once(handler.server.listen(port, "127.0.0.1"), "listening");
    await other.person.say("c");
    expect(await other.person.nextTexts(1)).toEqual(["c"]);
    await listener.waitFor(/handler: 500/);
    isBroken = false;
    expect(await person.nextTexts(2)).toEqual(["a", "b"]);
    const { raw, headers } = handler.all.at(-1);
    await verifyWebhook({ body: raw, signature: headers["service-signature"], secret: "whsec_mine" });
  });

  test("shows invalid and refused replies, takes none from a 202, and goes on", async () => {
    const { app, person } = await cluster.chat();
    const answers = {
      invalid: () => ({ reply: ["fine", 7] }),
      refused: () => ({ reply: [{ type: "template", name: "hello", language: "en" }, "the rest"] }),
      accepted: (response) => void response.writeHead(202).end('{"reply":"no"}'),
      good: () => ({ reply: "yes" }),
    };
    const handler = await startReceiver((event, response) => answers[event.data.message.content.text](response));
    const listener = await listen(app, handler.url, "--type", "message.received", "--json");
    for (const word of Object.keys(answers)) await person.say(word);
    expect(await person.nextTexts(2)).toEqual(["the rest", "yes"]);
    const refusals = objects((await listener.stop()).stdout).filter(({ type }) => type === "reply_refused");
    expect(refusals.map(({ error }) => error.type)).toEqual(["invalid_request", "unsupported_content"]);
  });
});

describe("tail", () => {
  test("filters old and new events, and a person's text cannot steer the terminal", async () => {
    const { app, person, conversation } = await cluster.chat();
    const other = await cluster.join(app);
    await person.say(`old${STEERING}`);
    await other.person.say("elsewhere");
    await app.nextEvent("message.received", (event) => event.conversation.id === other.conversation);
    const args = ["tail", "--after", "start", "--type", "message.rec*,reaction.added", "--conversation", conversation];
    const tails = [run(app, args), run(app, [...args, "--json"])];
    await Promise.all(tails.map((tail) => tail.waitFor(/forged/)));
    await person.say("newest");
    await Promise.all(tails.map((tail) => tail.waitFor(/newest/)));
    const [plain, json] = await Promise.all(tails.map((tail) => tail.pressCtrlC()));

    for (const { stdout } of [plain, json]) {
      expect(stdout.trim().split("\n")).toHaveLength(2);
      expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    }
    // Telegram itself removes some of it.
    const texts = objects(json.stdout).map(({ data }) => data.message.content.text);
    expect(texts).toEqual([expect.stringMatching(/^old.*\u009b2J.*\nforged$/su), "newest"]);
    expect(json.stderr).toBe("");
  });

  test("ends quietly when its reader has gone", async () => {
    const { app } = await cluster.chat();
    const args = ["apps/cli/dist/switchboard.js", "tail", "--after", "start", "--json"];
    const child = spawn(process.execPath, args, { env: envOf(app), timeout: 20_000 });
    child.stdout.destroy();
    expect(await Promise.all([text(child.stderr), once(child, "exit")])).toEqual(["", [0, null]]);
  });
});

describe("send", () => {
  test("sends words, markdown from standard input and a file, and a repeat under one key once", async () => {
    const { app, person, conversation, sender } = await cluster.liveChat();
    const words = await run(app, ["send", conversation, "hello", "there"]).exited;
    expect(words).toMatchObject({ code: 0, stdout: expect.stringMatching(/^sent msg_/) });
    const piped = run(app, ["send", "--sender", sender.id, "--to", person.address, "--markdown"], "**bold**\n");
    expect((await piped.exited).code).toBe(0);
    expect(await person.nextTexts(2)).toEqual(["hello there", "bold"]);

    const file = join(await awkwardFolder(), "my chart.png");
    await writeFile(file, PIXEL, "base64");
    const args = ["send", conversation, "--file", file, "See this", "--idempotency-key", "notes", "--json"];
    const { stdout, stderr } = await run(app, args).exited;
    expect(stderr).toBe("");
    const [message] = objects(stdout);
    expect(message).toMatchObject({ status: "sent", content: { type: "media", caption: "See this" } });
    expect(objects((await run(app, args).exited).stdout)[0].id).toBe(message.id);
  });

  test("ends with 2 for a message that failed, and 3 for one that is still queued", async () => {
    const { app, person, conversation } = await cluster.chat();
    await cluster.stopRole("poller");
    await person.act({ block: true });
    const failed = await run(app, ["send", conversation, "hi"]).exited;
    await cluster.start("poller");
    expect(failed).toMatchObject({ code: 2, stderr: expect.stringContaining("contact_blocked") });

    const slow = await cluster.chat();
    await cluster.fault({ user_id: slow.person.id, method: "sendMessage", mode: "hang", count: 1 });
    const queued = await run(slow.app, ["send", slow.conversation, "hi", "--timeout", "0.2"]).exited;
    expect(queued).toMatchObject({ code: 3, stdout: expect.stringMatching(/^queued/) });
  });
});

test("login claims an app and saves its key privately, for that address alone", async () => {
  const sandbox = await cluster.sandboxApp();
  const env = { XDG_CONFIG_HOME: await awkwardFolder() };
  const command = (...args) => spawnSwitchboard(args, { env });
  const person = await signIn(cluster);
  const claiming = command("login", "--url", `${cluster.url}/v1/`, "--claim-token", sandbox.created.claim_token);
  const refused = command("login", "--url", cluster.url);
  const codeOf = async (login) => ({ user_code: (await login.waitFor(/user_code=(\S+)\n/))[1] });
  await person.post("/device/approve", await codeOf(claiming));
  await person.post("/device/deny", await codeOf(refused));
  expect(await refused.exited).toMatchObject({ code: 1, stderr: expect.stringContaining("was denied") });
  const { code, stdout } = await claiming.exited;
  expect(code).toBe(0);
  expect(stdout).not.toContain("fk_test_");

  const path = join(env.XDG_CONFIG_HOME, "switchboard", "logins.json");
  expect((await stat(path)).mode & 0o777).toBe(0o600);
  const { key } = JSON.parse(await readFile(path, "utf8")).services[cluster.url];
  expect((await cluster.client(key).get("/v1/app")).body.app.id).toBe(sandbox.created.app.id);
  await command("tail").waitFor(/Following the test events/);
  const elsewhere = await command("tail", "--url", cluster.simulator.url).exited;
  expect(elsewhere).toMatchObject({ code: 1, stderr: expect.stringMatching(/no key for.*\n.*switchboard login/) });
});

test("an error names its cause and its fix", async () => {
  const { app, conversation } = await cluster.chat();
  const cases = [
    [["tail", "--url", `127.0.0.1:${await freePort()}`], /Nothing answers.*ECONNREFUSED.*\n.*--url/],
    [["tail", "--key", "fk_test_unknown", "--json"], /^\{"error":\{"type":"authentication"/],
    [["tail", "--type", "message.recieved"], /no event type.*\n.*message\.received/],
    [["listen", "--forward-to", "/hook"], /--forward-to is not.*\n.*localhost/],
    [["send", conversation], /nothing to send.*\n.*--file/],
    [["send", conversation, "--file", "missing.png"], /missing.png does not exist/],
  ];
  const ends = await Promise.all(cases.map(([args]) => run(app, args).exited));
  expect(ends).toEqual(
    cases.map(([, said]) => ({ code: 1, signal: null, stdout: "", stderr: expect.stringMatching(said) })),
  );
});

test("--help groups the commands", async () => {
  const { stdout } = await spawnSwitchboard(["--help"]).exited;
  expect(stdout).toMatch(/For developers.*login.*listen.*tail.*send.*For operators.*\bup\b.*doctor/s);
});

test("broadcast sends to a saved list once each, reports the rest, and ends with 2", async () => {
  const { app, sender, person } = await cluster.liveChat();
  const list = join(await awkwardFolder(), "people.txt");
  await writeFile(list, `\uFEFF"${person.address}"\r\n\r\n ${person.address} \r\nnobody\r\n`);
  const { code, stdout } = await run(app, ["broadcast", "--sender", sender.id, "--to", list, "We", "are", "closed"])
    .exited;
  expect(stdout).toMatch(/1 sent, 1 failed, 1 skipped, 0 waiting\nfailed nobody: .+\nskipped \d+: /);
  expect(code).toBe(2);
  expect(await person.received()).toMatchObject([{ text: "We are closed" }]);
});

test("broadcast does not end as if refused when its key may begin one but not follow it", async () => {
  const { owner, sender, person } = await cluster.liveChat();
  const manager = await keyWith(cluster, owner.id, ["manage"]);
  const { code, stderr } = await run(manager, ["broadcast", "--sender", sender.id, "--to", "-", "News"], person.address)
    .exited;
  expect([code, (await person.next()).text]).toEqual([3, "News"]);
  expect(stderr).toContain("Do not send it again");
});
