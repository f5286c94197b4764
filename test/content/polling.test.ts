import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { received } from "./helpers.ts";

const cluster = useCluster({ timing: { pollSeconds: 1 } });
const botApi = (bot, method, body = {}) =>
  fetch(`${cluster.simulator.url}/bot${bot.token}/${method}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  }).then((response) => response.json());

/** The sender's problem, with the clock running ahead so that trouble has lasted. */
function problemOf({ app, sender }) {
  const read = async () => {
    cluster.clock.advance({ seconds: 2 });
    return (await app.get(`/v1/senders/${sender.id}`)).body.problem?.code;
  };
  return expect.poll(read, { timeout: 25_000 });
}

test.concurrent("a webhook set on the bot is removed, and what waited arrives", async () => {
  const chat = await cluster.liveChat();
  await botApi(chat.bot, "setWebhook", { url: "https://example.com/hook" });
  await chat.person.say("Still there?");
  expect((await received(chat.app, 2))[1].content.text).toBe("Still there?");
  expect((await botApi(chat.bot, "getWebhookInfo")).result.url).toBe("");
});

test.concurrent("a poll that hangs is abandoned at its deadline", async () => {
  const chat = await cluster.liveChat();
  await cluster.fault({ bot: chat.bot.username, method: "getUpdates", mode: "hang" });
  // Whichever poll this ends, the one that confirms it, or an earlier one, hangs.
  await chat.person.say("one");
  await received(chat.app, 2);
  await chat.person.say("two");
  expect((await received(chat.app, 3))[2].content.text).toBe("two");
});

test("another poller's conflict passes, and loses nothing", async () => {
  const chat = await cluster.liveChat();
  // The rival's poll ends ours, and is ended in turn when we come back.
  await expect
    .poll(async () => (await botApi(chat.bot, "getUpdates", { timeout: 20 })).error_code, { timeout: 20_000 })
    .toBe(409);
  await chat.person.say("Mine");
  expect((await received(chat.app, 2))[1].content.text).toBe("Mine");
});

test.each([
  ["channel_unreachable", { status: 502 }],
  ["polling_conflict", { status: 409, description: "Conflict: terminated by other getUpdates request" }],
])("a lasting cause shows on the sender as %s, and clears by itself", async (code, fault) => {
  const chat = await cluster.liveChat();
  await cluster.fault({ bot: chat.bot.username, method: "getUpdates", mode: "fail", count: 1000, ...fault });
  await problemOf(chat).toBe(code);
  await chat.person.say("Meanwhile");
  await cluster.clearFaults();
  expect((await received(chat.app, 2))[1].content.text).toBe("Meanwhile");
  await problemOf(chat).toBeUndefined();
});
