import { afterEach, expect, onTestFinished, test } from "vitest";
import { age } from "../maintenance/helpers.ts";
import { createClient } from "../support/client.ts";
import { useCluster } from "../support/cluster.ts";
import { freePort, spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { echo, subscribe } from "../support/receiver.ts";

const cluster = useCluster();
afterEach(() => Promise.all([cluster.clearFaults(), stopProcesses()]));
const PATIENTLY = { timeout: 8000, interval: 50 };

/** A chat that nobody has read for a while. Its helpers do not read the log, which would count as listening. */
async function quietChat() {
  const chat = await cluster.chat();
  cluster.clock.advance({ minutes: 2 });
  return withTrace(chat);
}

function withTrace(chat) {
  const { app, person, conversation } = chat;
  const path = `/v1/conversations/${conversation}`;
  const trace = async () => (await app.get(`${path}/trace`)).body;
  const newest = async () => (await app.get(`${path}/messages`)).body.data.find((it) => it.direction === "in");
  return {
    ...chat,
    path,
    trace,
    async say(text = "My PIN is 4711!") {
      await person.say(text);
      await expect.poll(async () => (await newest())?.content.text, PATIENTLY).toBe(text);
      return newest();
    },
    verdict: (code, hint = "") =>
      expect
        .poll(async () => (await trace()).verdict, PATIENTLY)
        .toEqual({ code, hint: expect.stringContaining(hint) }),
  };
}
const notesOf = ({ conversation }) =>
  cluster.sql`select * from trace_notes where conversation_id = ${conversation} and kind = 'refusal'`;

test("no_inbound, nobody_listening, and answered, with steps that quote nobody", async () => {
  const { app, conversation, say, verdict, trace } = await quietChat();
  await verdict("no_inbound");
  await say();
  await verdict("nobody_listening", "no webhook endpoint");
  const { endpoint } = await subscribe(app, echo);
  await verdict("nobody_listening", `${endpoint.id} (${new URL(endpoint.url).host}) was not listening`);
  await say("It is 4711!");
  await verdict("answered");
  await expect
    .poll(async () => (await trace()).steps.map(({ type }) => type), PATIENTLY)
    .toEqual(["inbound", "inbound", "webhook_attempt", "outbound", "channel_answer"]);
  expect(JSON.stringify(await trace())).not.toMatch(/4711!|\/hook/);

  const env = { SWITCHBOARD_URL: cluster.url, SWITCHBOARD_KEY: app.key };
  const [plain, json] = [[], ["--json"]].map((more) => spawnSwitchboard(["trace", conversation, ...more], { env }));
  await plain.waitFor(/webhook_attempt Posted to[\s\S]*\nanswered: The reply msg_/);
  expect(JSON.parse((await json.waitFor(/^\{.*\}\n/))[0])).toEqual(await trace());
});

test("a stream listens while it is open and takes messages, and so does a poll", async () => {
  const { app, path, say, verdict } = await quietChat();
  await app.stream("type=message.sent");
  await app.get("/v1/events?type=message.sent");
  await say();
  await verdict("nobody_listening");
  const stream = await app.stream();
  await verdict("agent_silent", "an open stream");
  cluster.clock.advance({ minutes: 5 });
  await say("Still there?");
  await verdict("agent_silent", "an open stream");
  stream.socket.close();
  await stream.closed;
  await say("Gone?");
  await verdict("nobody_listening", "The last reader was an open stream");
  await app.get("/v1/events");
  await verdict("agent_silent", "a poll");
  cluster.clock.advance({ minutes: 1 });
  await say("And now?");
  await verdict("nobody_listening", "The last reader was a poll");
  await app.get(`${path}/messages?wait=1`);
  await verdict("agent_silent", "a poll");
});

test("webhook_failing names the endpoint and its failure, also for a message behind it", async () => {
  const { app, say, verdict } = await quietChat();
  await subscribe(app);
  const { endpoint } = await subscribe(app, () => 503);
  await say();
  await verdict("webhook_failing", "HTTP 503");
  await say("Hello?");
  await verdict("webhook_failing", `${endpoint.id} (${new URL(endpoint.url).host}) fails on an earlier event`);
  await app.patch(`/v1/webhook_endpoints/${endpoint.id}`, { status: "disabled" });
  await verdict("agent_silent", "took the message (HTTP 200)");
});

test("a held turn is agent_silent, as is a burst behind it, and a superseded answer is none", async () => {
  const { app, conversation, say, verdict } = await quietChat();
  const hook = await subscribe(app, () => 202, { ack_timeout_seconds: 600, merge_window_ms: 100 });
  const first = await say();
  const ack = `/v1/webhook_deliveries/${(await hook.next()).headers["service-delivery"]}/ack`;
  await verdict("agent_silent", `holds the turn for the message. End it with \`POST ${ack}\``);
  await app.post(ack, { reply: 5 });
  await verdict("reply_invalid", "`reply`");
  await say("Wait");
  await say("Make it two");
  await verdict("agent_silent", "holds the turn for an earlier event");
  await app.send(conversation, "One it is", { if_latest: first.id });
  await verdict("agent_silent", "superseded");
  await app.post(ack, {});
  await verdict("agent_silent", "holds the turn for the message");
});

test("reply_invalid by webhook, HTTP and frame, until the contact writes again", async () => {
  const { app, path, conversation, say, verdict } = await quietChat();
  const { endpoint } = await subscribe(app, () => ({ reply: 5 }));
  await say();
  await verdict("reply_invalid", `The reply of endpoint ${endpoint.id} was invalid`);
  await app.delete(`/v1/webhook_endpoints/${endpoint.id}`);
  await app.post(`${path}/messages`, "{");
  await verdict("reply_invalid", "not valid JSON");
  await app.post(`${path}/messages`, {});
  await verdict("reply_invalid", "`content` is required");
  (await app.stream()).send({ type: "send", ref: "a", conversation, content: "Hi", txt: "Hi" });
  await verdict("reply_invalid", "`txt` is not a known field");
  await say("Hello?");
  await verdict("agent_silent");
});

test("refused carries the gate's own hint", async () => {
  const { app, person, conversation, say, verdict } = await quietChat();
  await say();
  await cluster.join((await cluster.operatorApp()).test, person);
  const { error } = (await app.send(conversation, "Hi")).body;
  expect(error.channel_code).toBe("not_joined");
  await verdict("refused", error.hint);
});

test("queued says what the reply waits for", async () => {
  const { app, person, conversation, say, verdict, trace } = await quietChat();
  const { id } = await say();
  const send_at = new Date(cluster.clock.now() + 3_600_000).toISOString();
  await app.send(conversation, "Later", { send_at, if_latest: id });
  await verdict("queued", `scheduled for ${send_at}`);
  await cluster.fault({ method: "sendMessage", user_id: person.id, mode: "fail", status: 429, retry_after: 30 });
  await app.send(conversation, "Now");
  await verdict("queued", "retry after 30");
  await expect.poll(async () => (await trace()).steps.at(-1).summary, PATIENTLY).toContain("Too Many Requests");
  cluster.clock.advance({ minutes: 1 });
  await verdict("answered");
});

test("a reminder is not the reply, before or after it leaves", async () => {
  const { app, conversation, say, verdict } = await quietChat();
  await say();
  const send_at = new Date(cluster.clock.now() + 3_600_000).toISOString();
  const { id } = (await app.send(conversation, "Your table is at eight", { send_at })).body;
  await verdict("nobody_listening", `${id} is not taken for the reply`);
  await app.send(conversation, "x".repeat(5000));
  await app.patch(`/v1/messages/${id}`, { send_at: new Date(cluster.clock.now() + 1).toISOString() });
  cluster.clock.advance({ seconds: 1 });
  await expect.poll(async () => (await app.get(`/v1/messages/${id}`)).body.status, PATIENTLY).toBe("sent");
  await verdict("reply_invalid");
});

test("channel_failed gives the channel's reason", async () => {
  const { app, person, conversation, say, verdict, trace } = await quietChat();
  await say();
  await cluster.fault({ method: "sendMessage", user_id: person.id, mode: "lose_answer" });
  await app.send(conversation, "Hi");
  await verdict("channel_failed", "answer was lost");
  expect((await trace()).steps.at(-1)).toMatchObject({ type: "channel_answer", ok: false, code: "delivery_unknown" });
});

test("human_in_control lasts until a person answers", async () => {
  const { app, path, conversation, say, verdict } = await quietChat();
  await app.patch(path, { control: "human" });
  await say();
  await app.send(conversation, "Beep");
  await verdict("human_in_control", "hand back");
  await app.send(conversation, "Ana here", { author: "human" });
  await verdict("answered");
});

test("a refusal at one api shows at another", async () => {
  const { app, path, say, verdict } = await quietChat();
  await say();
  const PORT = String(await freePort());
  const other = await cluster.start("api", { PORT });
  onTestFinished(other.stop);
  await createClient(`http://127.0.0.1:${PORT}`, app.key).post(`${path}/messages`, {});
  await verdict("reply_invalid");
});

test("notes are bounded, hold no text, are the app's own, and go with erasure and age", async () => {
  const [erased, aged] = [await quietChat(), await quietChat()];
  await erased.app.post(`${aged.path}/messages`, {});
  await aged.trace();
  expect(await notesOf(aged)).toHaveLength(0);

  for (const chat of [erased, aged]) {
    const sends = Array.from({ length: 20 }, (_, n) =>
      chat.app.send(chat.conversation, "Hi", { [`Dear Ana ${n}`]: 1 }),
    );
    await Promise.all(sends);
    await chat.trace();
    expect(await notesOf(chat)).toHaveLength(1);
    expect(JSON.stringify(await notesOf(chat))).not.toContain("Ana");
  }
  await erased.app.delete(`/v1/contacts/${erased.contact}`);
  expect(await notesOf(erased)).toHaveLength(0);
  await age(cluster, 7);
  expect(await cluster.sql`select from trace_notes union all select from listeners`).toHaveLength(0);
});
