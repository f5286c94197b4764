import { createChannels } from "@switchboard/channels/channels";
import { flagSender } from "@switchboard/core/senders/status";
import { afterEach, expect, onTestFinished, test } from "vitest";
import { refusal } from "../cli/helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { askForLink, png, uploaded } from "../support/files.ts";
import { spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { echo, subscribe } from "../support/receiver.ts";

const OLD = "the old key, which is long enough for one";
const NEW = "the new key, which is long enough as well";
const BOTH = { SECRET_KEY: NEW, SECRET_KEY_PREVIOUS: OLD };
const cluster = useCluster({ env: { SECRET_KEY: OLD } });
afterEach(stopProcesses);

async function restartWith(keys) {
  await cluster.stopRole();
  const started = {};
  for (const role of ["poller", "gate", "dispatcher", "api"]) started[role] = await cluster.start(role, keys);
  return started;
}

async function rekey() {
  const { code, stdout } = await spawnSwitchboard(["rekey", "--json"], { env: { ...cluster.env, ...BOTH } }).exited;
  return { code, ...JSON.parse(stdout) };
}

test("rekey needs both keys, and a process refuses to start when neither is right", async () => {
  expect(await refusal(["rekey"], { env: cluster.env })).toContain("SECRET_KEY_PREVIOUS");
  for (const keys of [{ SECRET_KEY: NEW }, { SECRET_KEY: NEW, SECRET_KEY_PREVIOUS: `${OLD}?` }]) {
    await expect(cluster.start("gate", keys)).rejects.toThrow("SECRET_KEY is not the key");
  }
});

test("bots, webhooks and links work through every step of a change of key", async () => {
  const { app, person, sender } = await cluster.liveChat();
  const { endpoint } = await subscribe(app, echo);
  // Twice, to fill every column that holds a secret.
  for (const _ of [1, 2]) await app.post(`/v1/webhook_endpoints/${endpoint.id}/rotate_secret`, {});
  const link = (await askForLink(app, await uploaded(app, png()))).headers.location;
  const [{ credentials: leased }] = await cluster.sql`select credentials from senders where id = ${sender.id}`;
  async function expectEcho(text) {
    await person.say(text);
    expect((await person.next()).text).toBe(text);
  }

  // Half-way through the second step: some processes write under each key.
  await restartWith({ SECRET_KEY: OLD, SECRET_KEY_PREVIOUS: NEW });
  await cluster.stopRole("api");
  await cluster.start("api", BOTH);
  expect((await fetch(link, { method: "HEAD" })).status).toBe(200);
  const later = await cluster.liveChat();
  await expectEcho("mixed");

  await restartWith(BOTH);
  expect(await rekey()).toEqual({ code: 0, rekeyed: 5, unreadable: [] });
  await expectEcho("rekeyed");
  await expect(cluster.start("gate", { SECRET_KEY: OLD })).rejects.toThrow("SECRET_KEY is not the key");

  // As if a run had stopped before this row, and with one that nothing can open.
  await cluster.sql`update senders set credentials = ${leased} where id = ${sender.id}`;
  await cluster.sql`update senders set credentials = 'v1.broken', status = 'banned' where id = ${later.sender.id}`;
  expect(await rekey()).toEqual({ code: 1, rekeyed: 1, unreadable: [later.sender.id] });

  const { gate } = await restartWith({ SECRET_KEY: NEW });
  await expectEcho("new key alone");

  // A poller's lease still holds the credentials as they were sealed before.
  const channels = createChannels(gate.runtime.config);
  onTestFinished(channels.close);
  await flagSender(gate.runtime, channels, sender.id, leased);
  expect((await app.get(`/v1/senders/${sender.id}`)).body.status).toBe("flagged");
});
