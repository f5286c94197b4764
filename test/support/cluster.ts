import { randomBytes } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startApi } from "@switchboard/api";
import { parseSettings } from "@switchboard/channels/settings";
import { createAccount, createApp } from "@switchboard/core/access/apps";
import { createKey } from "@switchboard/core/access/keys";
import { startDispatcher } from "@switchboard/dispatcher";
import { startGate } from "@switchboard/gate";
import { startPoller } from "@switchboard/poller";
import { requireConfig } from "@switchboard/shared/config/config";
import { openRuntime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";
import { startSimulator } from "@switchboard/simulator";
import postgres from "postgres";
import { afterAll, beforeAll, inject } from "vitest";
import { createClient } from "./client.ts";
import { otherChannels } from "./other-channels.ts";
import { createPerson, simulatorCall } from "./person.ts";
import { freePort } from "./processes.ts";

const ROLES = { poller: startPoller, gate: startGate, dispatcher: startDispatcher, api: startApi };
// Some tests hold a lock on purpose, for longer than a frozen process may.
const TIMING = { sweepMs: 300, heartbeatMs: 200, drainMs: 10, stallMs: 5000 };

const FAST_RATES = {
  TELEGRAM_SENDS_PER_SECOND: "10000",
  IMESSAGE_SENDS_PER_SECOND: "10000",
  WHATSAPP_SENDS_PER_SECOND: "10000",
  SLACK_SENDS_PER_SECOND: "10000",
  DISCORD_SENDS_PER_SECOND: "10000",
};

/** Real time plus however far the test has moved it. */
function createClock() {
  let offset = 0;
  return {
    now: () => Date.now() + offset,
    advance({ seconds = 0, minutes = 0, hours = 0, days = 0 }) {
      offset += (seconds + 60 * (minutes + 60 * (hours + 24 * days))) * 1000;
    },
  };
}

/** The settings of an empty, migrated database and a Redis prefix that nobody else uses. */
async function freshStores() {
  const name = `switchboard_test_${randomBytes(6).toString("hex")}`;
  const admin = postgres(inject("databaseUrl"), { max: 1, onnotice: () => {} });
  await admin`create database ${admin(name)} template ${admin(inject("template"))}`;
  const url = new URL(inject("databaseUrl"));
  url.pathname = `/${name}`;
  return {
    env: { DATABASE_URL: url.href, REDIS_URL: inject("redisUrl"), REDIS_PREFIX: name, SECRET_KEY: name.repeat(2) },
    async drop() {
      await admin`drop database ${admin(name)} with (force)`;
      await admin.end();
    },
  };
}

/** The service in this process, on real Redis and Postgres, with the simulator for the vendors and a clock to move. */
async function startCluster({ env = {}, timing = {}, roles = Object.keys(ROLES), realRates = false } = {}) {
  const stores = await freshStores();
  const simulator = await startSimulator({ port: 0, floodLimits: realRates && undefined });
  const clock = createClock();
  const dataDir = await mkdtemp(join(tmpdir(), "switchboard-cluster-"));
  const variables = {
    ...stores.env,
    DATA_DIR: dataDir,
    TELEGRAM_SANDBOX_TOKEN: simulator.sandboxBot.token,
    TELEGRAM_API_ROOT: simulator.url,
    TELEGRAM_LINK_ROOT: simulator.url,
    WHATSAPP_API_ROOT: `${simulator.url}/graph/v25.0`,
    SLACK_API_ROOT: `${simulator.url}/slack/api`,
    DISCORD_API_ROOT: `${simulator.url}/discord/api`,
    ...(!realRates && FAST_RATES),
    WEBHOOK_ALLOW_PRIVATE: "true",
    SANDBOX_KEYS_PER_HOUR: "100000",
    KEY_REQUESTS_PER_MINUTE: "1000000",
    SHUTDOWN_GRACE_SECONDS: "1",
    LOG_LEVEL: process.env.LOG_LEVEL ?? "error",
    PORT: String(await freePort()),
    ...env,
  };
  const open = (name, more = {}, ownTiming = {}) =>
    openRuntime(requireConfig(parseSettings({ ...variables, ...more })), {
      name,
      clock,
      timing: { ...TIMING, ...timing, ...ownTiming },
    });
  const runtime = await open("test");
  const running = new Set();

  /** One more instance of a role, with connections of its own. */
  async function start(role, more = {}, ownTiming = {}) {
    const own = await open(role, more, ownTiming);
    const instance = await ROLES[role](own);
    const handle = {
      role,
      runtime: own,
      async stop() {
        if (!running.delete(handle)) return;
        await instance.stop();
        await own.close();
      },
    };
    running.add(handle);
    return handle;
  }
  const stopAll = (role) => Promise.all([...running].filter((it) => !role || it.role === role).map((it) => it.stop()));
  for (const role of roles) await start(role);

  const url = runtime.config.baseUrl;
  const cluster = {
    url,
    env: variables,
    clock,
    runtime,
    sql: runtime.sql,
    simulator,
    start,
    stopRole: stopAll,
    client: (key) => createClient(url, key),
    person: (bot) => createPerson(simulator.url, bot),
    fault: (fault) => simulatorCall(simulator.url, "POST", "/faults", fault),
    faultsLeft: async () => (await simulatorCall(simulator.url, "GET", "/faults")).left,
    clearFaults: () => simulatorCall(simulator.url, "DELETE", "/faults"),
    newBot: () => simulatorCall(simulator.url, "POST", "/bots", {}),

    /** An anonymous app: a client, with the answer that made it as `created`. */
    async sandboxApp(body = {}) {
      const { body: created } = await cluster.client().post("/v1/sandbox/keys", body);
      return Object.assign(cluster.client(created.key), { created, joinCode: created.app.sandbox_join_code });
    },

    /** An app with no allowance: a client for each mode. */
    operatorApp: (name = "Test app", owner = undefined) =>
      transact(runtime, async (tx) => {
        const app = await createApp(tx, { account: (await createAccount(tx, name, owner)).id, name });
        const clientFor = async (livemode) => {
          const { key } = await createKey(tx, { app_id: app.id, livemode });
          return Object.assign(cluster.client(key), { joinCode: app.join_code });
        };
        return { id: app.id, test: await clientFor(false), live: await clientFor(true) };
      }),

    /** A new person joined to a test-mode client's app, and their conversation's id. */
    async join(client, person = cluster.person()) {
      const after = await client.lastEventId();
      await person.say(`join ${client.joinCode}`);
      const isTheirs = (event) => event.data.contact.address.user_id === String(person.id);
      const started = await client.nextEvent("conversation.started", isTheirs, after);
      await person.next();
      return { person, conversation: started.conversation.id, contact: started.conversation.contact };
    },

    /** An app with no allowance, and a person joined to it on the sandbox bot. */
    async chat() {
      const { test: app } = await cluster.operatorApp();
      return { app, ...(await cluster.join(app)) };
    },

    /** An app with a bot of its own: its live client, the sender, the bot, and the whole app. */
    async liveApp(app = undefined) {
      const owner = app ?? (await cluster.operatorApp());
      const bot = await cluster.newBot();
      const { body: sender } = await owner.live.post("/v1/senders", { channel: "telegram", bot_token: bot.token });
      return { app: owner.live, owner, bot, sender };
    },

    /** A `liveApp`, and a person who has written "Hello" to its bot. */
    async liveChat() {
      const live = await cluster.liveApp();
      const person = cluster.person(live.bot.username);
      await person.say("Hello");
      const { conversation } = await live.app.nextEvent("message.received");
      return { ...live, person, conversation: conversation.id, contact: conversation.contact };
    },

    /** As if Redis had restarted with no data. */
    async emptyRedis() {
      const keys = await runtime.redis.keys(`${variables.REDIS_PREFIX}:*`);
      if (keys.length > 0) await runtime.redis.del(keys);
    },

    async stop() {
      await stopAll();
      await cluster.emptyRedis();
      await Promise.all([runtime.close(), simulator.stop()]);
      await stores.drop();
      await rm(dataDir, { recursive: true, force: true });
    },
  };
  return Object.assign(cluster, otherChannels(cluster));
}

/** A cluster for the tests of the enclosing file or `describe`. Its members are there once they run. */
export function useCluster(options = {}) {
  const cluster = {};
  beforeAll(async () => void Object.assign(cluster, await startCluster(options)));
  afterAll(() => cluster.stop?.());
  return cluster;
}
