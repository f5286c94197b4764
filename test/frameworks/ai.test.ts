import { once } from "node:events";
import { createServer } from "node:http";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Switchboard, turnStream } from "@switchboard/client";
import { streamAnswer } from "@switchboard/client/ai";
import { tool } from "ai";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { openGroup } from "../groups/helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { startModel } from "./model.ts";

const env = { WHATSAPP_ENABLED: "true" };
const transcriber = createServer((request, response) =>
  request.resume().on("end", () => response.end('{"text": "Call me back"}')),
);
beforeAll(async () => {
  await once(transcriber.listen(0, "127.0.0.1"), "listening");
  env.TRANSCRIPTION_URL = `http://127.0.0.1:${transcriber.address().port}/v1`;
});
afterAll(() => transcriber.close().closeAllConnections());
const cluster = useCluster({ env });

async function startAgent(app, think, options = {}) {
  const { url: baseURL, requests } = await startModel(think);
  const model = createOpenAICompatible({ name: "mock", baseURL })("mock");
  const [sb, errors] = [new Switchboard({ url: cluster.url, key: app.key }), []];
  const turns = turnStream(sb, (turn) => streamAnswer(sb, turn, { model, ...options }), {
    mergeWindowMs: 0,
    drainMs: null,
    onError: (error) => errors.push(error),
  });
  onTestFinished(() => turns.drain(0));
  return { requests, errors, stop: turns.drain };
}

test.each([
  ["hangs up", ({ response }) => response.destroy()],
  ["ends its stream early", ({ response }) => response.end()],
  ["reports an error", ({ emit, response }) => emit({ error: { message: "Overloaded" } }).then(() => response.end())],
  ["runs out of tokens", ({ finish }) => finish("length")],
])("when the model %s, half a sentence is never sent", async (_, fail) => {
  const { app, person } = await cluster.chat();
  const { errors } = await startAgent(app, (it) => it.write("Take twice the").then(() => fail(it)));
  await person.say("How much?");
  expect((await person.next()).text).toMatch(/^Sorry/);
  expect(JSON.stringify(await person.received())).not.toContain("twice");
  expect(errors).toHaveLength(1);
});

test("the model is stopped when the person writes again, and is then given both messages", async () => {
  const { app, person } = await cluster.chat();
  const stopped = [];
  await startAgent(app, async ({ messages, write, say, response }) => {
    if (messages.at(-1).content !== "For 4")
      return say(
        messages
          .slice(-2)
          .map(({ content }) => content)
          .join(", "),
      );
    stopped.push(once(response, "close"));
    await write("A table for 4");
    await person.say("No, 6");
  });
  await person.say("For 4");
  expect((await person.next()).text).toBe("For 4, No, 6");
  expect(await Promise.all(stopped)).toHaveLength(1);
});

test("the model sees pictures, and what staff and reminders wrote", async () => {
  const { app, person, conversation } = await cluster.chat();
  await app.send(conversation, "Your visit is at 9.", { author: "system" });
  await app.send(conversation, "Bring your card.", { author: "human" });
  await person.nextTexts(2);
  const { requests } = await startAgent(app, ({ say }) => say("**That** one."));
  await person.act({ photo: true, caption: "This?" });
  expect((await person.next()).text).toBe("That one.");
  expect(requests[0].slice(-3)).toMatchObject([
    { role: "assistant", content: "[Automatic message] Your visit is at 9." },
    { role: "assistant", content: "[Written by staff] Bring your card." },
    {
      role: "user",
      content: [
        { image_url: { url: expect.stringMatching(/^data:image\/\w+;base64,\S{20}/) } },
        { text: "[image] This?" },
      ],
    },
  ]);
});

test("the model reads a template as it was filled in, and a voice note's transcript", async () => {
  const { app, sender, number, person, conversation } = await cluster.numberChat();
  await app.patch("/v1/app", { settings: { transcription: true } });
  const template = { name: "visit", language: "en" };
  const components = [{ type: "body", text: "Your visit is on {{1}} at nine.", examples: ["Monday"] }];
  await app.post("/v1/templates", { sender: sender.id, category: "utility", components, ...template });
  await cluster.simulate("POST", `/numbers/${number.id}/templates/visit`, { event: "APPROVED" });
  await app.nextEvent("template.status_changed", ({ data }) => data.template.status === "approved");
  await app.outcome(
    (await app.send(conversation, { type: "template", ...template, parameters: { body: ["Friday"] } })).body.id,
  );
  await person.next();
  await person.act({ voice: true });
  await app.nextEvent("message.received", ({ data }) => data.message.content.type === "voice");
  const { requests } = await startAgent(app, ({ say }) => say("I will."));
  await person.next();
  expect(requests[0].slice(-2)).toMatchObject([
    { role: "assistant", content: expect.stringContaining("Your visit is on Friday at nine.") },
    { role: "user", content: expect.stringContaining("Call me back") },
  ]);
});

function paying(more = {}) {
  const paid = [];
  const inputSchema = z.object({ euros: z.number() });
  const pay = tool({
    inputSchema,
    needsApproval: true,
    execute: ({ euros }) => `Receipt ${paid.push(euros)}`,
    ...more,
  });
  const think = ({ last, say, call }) =>
    last.role === "tool"
      ? say(last.content)
      : /Pay 5$/.test(last.content)
        ? call("pay", { euros: 5 })
        : say("Very well.");
  return { paid, think, options: { tools: { pay } } };
}

async function approve(person) {
  await person.say("Pay 5");
  const { text } = await person.next();
  await person.act({ tap: "Approve" });
  return text;
}

test.each([
  [z.number().transform((euros) => euros * 100), "500", "number 500 shop"],
  [z.union([z.number(), z.string()]).transform((it) => new Date(it)), '"1970-01-01T00:00:00.005Z"', "object 5 shop"],
])("an approved tool gets the input that was shown, and the context (%#)", async (euros, shown, result) => {
  const { app, person } = await cluster.chat();
  const execute = ({ euros }, { experimental_context }) => `${typeof euros} ${+euros} ${experimental_context}`;
  const { think, options } = paying({ inputSchema: z.object({ euros }), execute });
  await startAgent(app, think, { ...options, experimental_context: "shop" });
  expect(await approve(person)).toBe(`May I pay?\neuros: ${shown}`);
  expect((await person.next()).text).toBe(result);
});

test("an approved tool whose agent stops while it runs is in doubt, and does not run again", async () => {
  const { app, person } = await cluster.chat();
  const begun = [];
  const { think, options } = paying({ execute: () => new Promise((resolve) => begun.push(resolve)) });
  const first = await startAgent(app, think, options);
  await approve(person);
  await expect.poll(() => begun).toHaveLength(1);
  await first.stop(0);
  await startAgent(app, think, options);
  expect((await person.next()).text).toContain("may or may not have taken effect");
  expect(begun).toHaveLength(1);
});

test("when the model fails after an approved tool, the person learns that it was done", async () => {
  const { app, person } = await cluster.chat();
  const { think, options } = paying();
  await startAgent(
    app,
    (it) => (it.last.role === "tool" ? it.write("Half").then(() => it.finish("length")) : think(it)),
    options,
  );
  await approve(person);
  expect(await person.nextTexts(2)).toEqual(["That has been done.", expect.stringMatching(/^Sorry/)]);
});

test("an approval survives a restart, runs its tool once, and stays in the history", async () => {
  const { app, person } = await cluster.chat();
  const { paid, think, options } = paying();
  const first = await startAgent(app, think, options);
  await person.say("Pay 5");
  expect((await person.next()).text).toBe("May I pay?\neuros: 5");
  await first.stop();
  await person.act({ tap: "Approve" });
  const { requests } = await startAgent(app, think, options);
  expect((await person.next()).text).toBe("Receipt 1");

  await person.say("Pay 5");
  await person.next();
  await person.act({ tap: "Decline" });
  expect((await person.next()).text).toBe("Very well.");
  expect(paid).toEqual([5]);
  expect(requests.at(-1).filter(({ role }) => role === "tool")).toMatchObject([{ content: "Receipt 1" }]);
});

test("a tool that was approved does not run again when its turn is interrupted", async () => {
  const { app, person } = await cluster.chat();
  const { paid, think, options } = paying();
  const { requests } = await startAgent(
    app,
    (it) => (it.last.role === "tool" ? person.say("Thanks") : think(it)),
    options,
  );
  await person.say("Pay 5");
  await person.next();
  await person.act({ tap: "Approve" });
  expect((await person.next()).text).toBe("Very well.");
  expect(paid).toEqual([5]);
  expect(requests.at(-1).slice(-2)).toMatchObject([{ role: "tool", content: "Receipt 1" }, { content: "Thanks" }]);
});

test("in a group the model is told who wrote, and only they can approve", async () => {
  const { app, ada, bob, sent } = await openGroup(cluster);
  const { paid, think, options } = paying();
  const { requests } = await startAgent(app, think, options);
  await ada.say("Jeeves, Pay 5");
  await sent(1);
  expect(requests[0].at(-1).content).toBe("Ada: Jeeves, Pay 5");
  await bob.act({ tap: "Approve" });
  await ada.act({ tap: "Decline" });
  expect((await sent(2))[1].text).toBe("Very well.");
  expect(paid).toEqual([]);
});
