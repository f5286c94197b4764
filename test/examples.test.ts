import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { projectPath } from "@switchboard/shared/util/project-path";
import { afterEach, describe, expect, onTestFinished, test } from "vitest";
import { openGroup } from "./groups/helpers.ts";
import { bodyOf } from "./support/body.ts";
import { useCluster } from "./support/cluster.ts";
import { spawnNode, stopProcesses } from "./support/processes.ts";
import { describeWith } from "./support/programs.ts";

const cluster = useCluster();
afterEach(stopProcesses);

const start = (file, env) =>
  spawnNode([projectPath("examples", file)], {
    env: { SWITCHBOARD_URL: cluster.url, ...env },
    program: file.endsWith(".py") ? "python3" : undefined,
  });

/** Starts an example, and has a person open the link that it prints. */
async function meet(file, env = {}) {
  const agent = start(file, env);
  const [, link] = await agent.waitFor(/Open (\S+) and (tap|say)/);
  const person = cluster.person();
  await person.say(`/start ${new URL(link).searchParams.get("start")}`);
  await person.next();
  return { agent, person };
}

/** Stands between an agent and the service. Each answer to a turn first meets the next of `faults`. */
async function startProxy() {
  const faults = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = method === "POST" ? await bodyOf(request) : undefined;
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    const call = (path, init) =>
      fetch(cluster.url + path, { ...init, headers: { authorization: headers.authorization }, signal: gone.signal });
    const pass = () => call(url, { method, body });
    const untilClosed = () => call(url.replace("/answer", "?wait=30"));
    try {
      const answer = await ((url.endsWith("/answer") && faults.shift()) || pass)({ pass, untilClosed });
      const text = await answer.text();
      response.writeHead(answer.status, { "retry-after": "1" }).end(text);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, faults };
}

function testClaiming(file, replyTo) {
  test("answers once through a restart, an interruption, a 429, a 503 and a lost response", async () => {
    const { url, faults } = await startProxy();
    const { person } = await meet(file, { SWITCHBOARD_URL: url });
    await person.act({ photo: true, caption: "café 👋" });
    expect((await person.next()).text).toBe(replyTo("[image] café 👋"));

    await cluster.stopRole("api");
    await person.say("one");
    const busy = (status) => () => Response.json({ error: { message: "Busy.", retry_after: 1 } }, { status });
    const interrupt = async ({ pass, untilClosed }) => {
      await person.say("two");
      await untilClosed();
      return pass();
    };
    const lose = ({ pass }) => pass().then(() => Promise.reject());
    faults.push(interrupt, busy(429), busy(503), lose);
    await cluster.start("api");
    expect((await person.next()).text).toBe(replyTo("one\ntwo"));
    // A conversation keeps its order, so a second answer would come before this one.
    await person.say("three");
    expect((await person.next()).text).toBe(replyTo("three"));
    expect(faults).toEqual([]);
  });

  test("ends, and says why, if its key is wrong", async () => {
    const { exited } = start(file, { SWITCHBOARD_KEY: "fk_test_wrong" });
    expect(await exited).toMatchObject({ code: 1, stderr: expect.stringContaining("API key") });
  });
}

describe("the echo agent", () => testClaiming("echo/agent.mjs", (text) => text));

describeWith("python3", "install Python 3")("the Python agent", () =>
  testClaiming("python/agent.py", (text) => `You said: ${text}`),
);

test("the stream agent echoes, also after the api restarts", async () => {
  const { person } = await meet("stream/agent.mjs");
  await cluster.stopRole("api");
  await person.say("Hello 👋");
  await cluster.start("api");
  await person.say("again");
  expect(await person.nextTexts(2)).toEqual(["Hello 👋", "again"]);
});

describe("the webhook agent", () => {
  const file = "webhook/agent.mjs";

  test("makes a key, registers itself and answers", async () => {
    const { person } = await meet(file);
    await person.say("Good morning ☕");
    expect((await person.next()).text).toBe("What can I get you?");
    await person.act({ tap: "Tea" });
    expect((await person.next()).text).toBe("One tea, coming up.");
  });

  test("takes only what is signed and fresh, and removes its endpoint on Ctrl-C", async () => {
    const { test: app } = await cluster.operatorApp();
    const { agent, person } = await meet(file, { SWITCHBOARD_KEY: app.key });
    const endpoints = async () => (await app.get("/v1/webhook_endpoints")).body.data;
    const [{ id, url }] = await endpoints();
    const { secret } = await app.post(`/v1/webhook_endpoints/${id}/rotate_secret`).then(({ body }) => body);
    await person.say("The agent's secret is now the second of two");
    await person.next();

    const body = JSON.stringify(await app.nextEvent("message.received"));
    const post = async (headers) => (await fetch(url, { method: "POST", headers, body })).status;
    const t = Math.floor(Date.now() / 1000);
    const underAnother = createHmac("sha256", secret).update(`t.${t}.${body}`).digest("hex");
    expect(await post({})).toBe(401);
    expect(await post({ "service-signature": `t=${t},v1=${underAnother}` })).toBe(401);

    cluster.clock.advance({ minutes: 6 });
    onTestFinished(() => cluster.clock.advance({ minutes: -6 }));
    await person.say("Signed at another time");
    const lastStatus = async () => (await app.get("/v1/webhook_deliveries")).body.data[0].attempts[0]?.status_code;
    await expect.poll(lastStatus).toBe(401);

    expect((await agent.pressCtrlC()).code).toBe(0);
    expect(await endpoints()).toEqual([]);
  });
});

describe("the LLM agent", () => {
  /** An endpoint that gives back the last message, unless the test has put a handler in `script`. */
  async function meetWithModel() {
    const model = { requests: [], script: [] };
    const server = createServer(async (request, response) => {
      const body = JSON.parse(await bodyOf(request));
      model.requests.push({ url: request.url, authorization: request.headers.authorization, ...body });
      const say = (content) => {
        const events = `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\ndata: [DONE]\n\n`;
        response.write(events.slice(0, 20), () => response.end(events.slice(20)));
      };
      (model.script.shift() ?? (() => say(body.messages.at(-1).content)))({ say, response });
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    const { test: app } = await cluster.operatorApp();
    const { agent, person } = await meet("llm/agent.mjs", {
      SWITCHBOARD_KEY: app.key,
      OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}/v1/`,
      OPENAI_MODEL: "mock",
      OPENAI_API_KEY: "sk-mock",
    });
    return { model, app, agent, person };
  }

  test("types while it thinks, stops when interrupted, keeps each person's history, and splits long markdown", async () => {
    const { model, app, person } = await meetWithModel();
    const thinking = new Promise((resolve) => model.script.push(resolve));
    await person.say("first");
    const interrupted = once((await thinking).response, "close");
    const thinkingAgain = new Promise((resolve) => model.script.push(resolve));
    await person.say("second");
    await interrupted;
    const { say } = await thinkingAgain;
    await expect.poll(async () => (await person.chat()).typing).toBe(true);

    const { person: other } = await cluster.join(app);
    await other.say("**Not** held up");
    expect((await other.next()).text).toBe("Not held up");
    expect(model.requests.at(-1).messages.map(({ role }) => role)).toEqual(["system", "user"]);

    const paragraphs = ["a", "b"].map((letter) => letter.repeat(3000));
    say(paragraphs.join("\n\n"));
    expect(await person.nextTexts(2)).toEqual(paragraphs);
    await person.act({ photo: true, caption: "third" });
    expect((await person.next()).text).toBe("[image] third");
    const { messages, ...request } = model.requests.at(-1);
    expect(request).toEqual({
      url: "/v1/chat/completions",
      authorization: "Bearer sk-mock",
      model: "mock",
      stream: true,
    });
    expect(messages.slice(1)).toEqual([
      { role: "user", content: "first" },
      { role: "user", content: "second" },
      { role: "assistant", content: paragraphs.join("\n\n") },
      { role: "user", content: "[image] third" },
    ]);
  });

  test("apologises when the model refuses, hangs up or gives no text, and carries on", async () => {
    const { model, agent, person } = await meetWithModel();
    model.script.push(
      ({ response }) => response.writeHead(500).end(),
      ({ response }) => response.destroy(),
      ({ say }) => say(null),
    );
    const answers = [];
    for (const text of ["one", "two", "three", "four"]) {
      await person.say(text);
      answers.push((await person.next()).text);
    }
    expect(answers).toEqual([...Array(3).fill(expect.stringMatching(/^Sorry/)), "four"]);
    expect(agent.output()).toContain("answered 500");
  });

  test("says which settings it needs", async () => {
    const { exited } = spawnNode([projectPath("examples/llm/agent.mjs")]);
    expect(await exited).toMatchObject({ code: 1, stderr: expect.stringContaining("Set OPENAI_BASE_URL") });
  });
});

test("the family assistant takes an approval from a parent alone, also after a restart", async () => {
  const { app, bot, member, sent } = await openGroup(cluster, {}, { privacy: true });
  const [ada, kid] = [member("Ada", { username: "ada" }), member("Kit")];
  const run = () =>
    start("family/agent.mjs", { SWITCHBOARD_KEY: app.key, BOT_TOKEN: bot.token, PARENTS: "@Ada" }).waitFor(/Add @/);
  await run();
  await ada.act({ join: true });
  await kid.say("/buy a *kite*");
  expect(await sent(1)).toMatchObject([{ text: "Ada, may I buy a kite?", pings: [String(ada.id)] }]);
  await stopProcesses();
  await run();
  await kid.act({ tap: "Approve" });
  await ada.act({ tap: "Decline" });
  expect((await sent(2))[1].text).toBe("Ada declined a kite.");
});
