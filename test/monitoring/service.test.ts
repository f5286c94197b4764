import { readFile } from "node:fs/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { freePort, spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { subscribe } from "../support/receiver.ts";
import { eventually } from "../support/spec.ts";
import { parseSamples } from "./helpers.ts";

// The roles are real processes, so that their logs and ports are what an operator gets.
const cluster = useCluster({ roles: [] });
/** In the order that a message passes them. */
const ROLES = ["poller", "dispatcher", "api", "gate"];
const roles = {};
const PRIVATE = "private words";
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

beforeAll(() =>
  Promise.all(
    ROLES.map(async (role) => {
      const port = await freePort();
      const env = { ...cluster.env, LOG_LEVEL: "debug", METRICS_PORT: `${port}` };
      roles[role] = { port, process: spawnSwitchboard(["serve", role], { env }) };
      await roles[role].process.waitFor(/"ready"/);
    }),
  ),
);
afterAll(stopProcesses);

const served = async (role) => (await fetch(`http://127.0.0.1:${roles[role].port}/metrics`)).text();
const samples = (role) => async () => parseSamples(await served(role));
const allServed = async () => (await Promise.all(ROLES.map(served))).join("");
const allLogged = () => ROLES.map((role) => roles[role].process.output()).join("\n");

/** The lines with this id, each as "role level: message". */
const trail = (id) => () =>
  allLogged()
    .split("\n")
    .filter((line) => line.includes(`"request_id":"${id}"`) && line.endsWith("}"))
    .map((line) => JSON.parse(line))
    .map(({ name, level, msg }) => `${name} ${level}: ${msg}`);
const idOf = (event) => event.id.replace("evt_", "req_");
const send = ({ app, conversation }) => app.post(`/v1/conversations/${conversation}/messages`, { content: PRIVATE });

test("a send's Request-Id runs from the api to the channel", async () => {
  const { headers } = await send(await cluster.chat());
  await eventually(trail(headers["request-id"])).toEqual([
    "api debug: Passed a send to the gate",
    "api debug: Answered a request",
    "gate debug: Accepted a command",
    "gate debug: Called the channel",
  ]);
  await eventually(samples("gate")).toMatchObject({ 'switchboard_sends_total{outcome="sent"}': 1 });
});

test("so does a frame's, and its stream is counted", async () => {
  const { app, conversation } = await cluster.chat();
  const stream = await app.stream();
  stream.socket.send(JSON.stringify({ type: "send", ref: "1", conversation, content: PRIVATE }));
  const { data } = await app.nextEvent("message.sent");
  const [{ request_id }] = await cluster.sql`select request_id from messages where id = ${data.message.id}`;
  await eventually(trail(request_id)).toEqual([
    "api debug: Passed a send to the gate",
    "gate debug: Accepted a command",
    "gate debug: Called the channel",
  ]);
  expect(await samples("api")()).toMatchObject({ switchboard_streams_open: 1 });
});

test("an inbound message's id runs from the poller through its reply to the channel", async () => {
  const { app, person } = await cluster.chat();
  await subscribe(app, () => ({ reply: PRIVATE }));
  await person.say(PRIVATE);
  await eventually(trail(idOf(await app.nextEvent("message.received")))).toEqual([
    "poller debug: Stored an event",
    "dispatcher debug: Delivered a webhook",
    "gate debug: Accepted a command",
    "gate debug: Called the channel",
  ]);
  expect(await samples("dispatcher")()).toMatchObject({
    'switchboard_webhook_attempts_total{result="ok"}': 1,
    'switchboard_stage_seconds_count{stage="command"}': 1,
  });
});

test("downloads are counted, and so are updates that are ignored or set aside", async () => {
  const { app, person } = await cluster.chat();
  await cluster.sql`
    create function refuse() returns trigger language plpgsql as $$ begin raise data_exception; end $$;
    create trigger refuse before insert on messages for each row when (new.content ->> 'text' = 'private poison')
      execute function refuse()`.simple();
  await person.say("private poison");
  const message = { message_id: 900, date: 1, from: { id: person.id, is_bot: false, first_name: "Ada" } };
  await person.act({ update: { message: { ...message, chat: { id: -5, type: "channel" }, text: PRIVATE } } });
  await person.act({ photo: PIXEL, caption: PRIVATE });
  await app.nextEvent("message.received");
  await eventually(samples("poller")).toMatchObject({
    'switchboard_updates_total{result="set_aside"}': 1,
    'switchboard_updates_total{result="ignored"}': 1,
    'switchboard_channel_calls_total{channel="telegram",call="download",result="ok"}': 1,
    'switchboard_stage_seconds_count{stage="download"}': 1,
  });
});

test("a refusal is logged at info, and counted by its route's template", async () => {
  const chat = await cluster.chat();
  await chat.person.say(`join ${(await cluster.sandboxApp()).joinCode}`);
  await chat.person.next();
  const { headers } = await send(chat);
  await eventually(trail(headers["request-id"])).toEqual(
    expect.arrayContaining(["gate info: Refused a command", "api info: Refused a request"]),
  );
  await fetch(`${cluster.url}/${encodeURIComponent(PRIVATE)}`);
  await eventually(samples("api")).toMatchObject({
    'switchboard_refusals_total{source="api",type="permission",code="not_joined"}': 1,
    'switchboard_http_requests_total{method="POST",route="/v1/conversations/:id/messages",status="403"}': 1,
    'switchboard_http_requests_total{method="any",route="unmatched",status="404"}': 1,
  });
});

test("a lost answer from the channel is logged and counted", async () => {
  const chat = await cluster.chat();
  await cluster.fault({ method: "sendMessage", mode: "lose_answer", user_id: chat.person.id });
  const { headers } = await send(chat);
  await eventually(trail(headers["request-id"])).toContain("gate info: A message failed");
  expect(await samples("gate")()).toMatchObject({
    'switchboard_sends_total{outcome="delivery_unknown"}': 1,
    'switchboard_channel_calls_total{channel="telegram",call="send",result="unknown"}': 1,
  });
});

test("a failed webhook is logged and counted", async () => {
  const { app, person } = await cluster.chat();
  await subscribe(app, (_, response) => response.writeHead(500).end(PRIVATE));
  await person.say(PRIVATE);
  const id = idOf(await app.nextEvent("message.received"));
  await eventually(trail(id)).toContain("dispatcher info: A webhook attempt failed");
  expect(await served("dispatcher")).toContain('switchboard_webhook_attempts_total{result="5xx"}');
});

test("after all that, no log holds a secret or anyone's words, and no label an id", async () => {
  expect(allLogged()).not.toMatch(/private (words|poison)|sk_test_|whsec_|\/hook/);
  expect(allLogged()).not.toContain(cluster.env.TELEGRAM_SANDBOX_TOKEN);
  expect(await allServed()).not.toMatch(/_[0-9A-Z]{26}|private/);
});

test.each([
  "infra/monitoring/alerts.yml",
  "infra/monitoring/grafana/dashboards/switchboard.json",
  "docs/monitoring.md",
])("every metric that %s names is served", async (path) => {
  const source = await readFile(new URL(`../../${path}`, import.meta.url), "utf8");
  const named = source.match(/\b(switchboard|process|nodejs)_\w+/g);
  const names = Object.keys(parseSamples(await allServed())).map((sample) => sample.split("{")[0]);
  expect(named.length).toBeGreaterThan(5);
  expect(named.filter((name) => !names.includes(name) && !names.includes(`${name}_bucket`))).toEqual([]);
});
