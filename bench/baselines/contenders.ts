import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { obtainServers } from "@switchboard/cli/servers/servers";
import { freePort } from "@switchboard/cli/system/ports";
import postgres from "postgres";
import { isOn } from "../support/runs.ts";
import { startService } from "../support/service.ts";
import type { Settings, StackSettings } from "./process.ts";
import { echoTurns } from "./turn-agent.ts";

interface Running {
  /** Where HTTP sends go, with which key, and what each bot is called there. */
  url: string;
  key: string;
  senders: string[];
  /** The processes whose CPU is reported. */
  pids?: Record<string, number>;
  stop(): Promise<void>;
}

export interface Contender {
  name: string;
  promisesOrder?: boolean;
  start(mocks: Omit<Settings, "port">): Promise<Running>;
}

/** The agent is an endpoint with these fields, or claims turns. */
const switchboard = (name: string, agent: { events?: string[] } | "turns"): Contender => ({
  name,
  promisesOrder: true,
  async start({ telegramUrl, botTokens, agentUrl }) {
    const service = await startService({ TELEGRAM_API_ROOT: telegramUrl });
    try {
      if (agentUrl && agent !== "turns") await service.call("/v1/webhook_endpoints", { url: agentUrl, ...agent });
      const senders: string[] = [];
      for (const bot_token of botTokens) {
        senders.push(((await service.call("/v1/senders", { channel: "telegram", bot_token })) as { id: string }).id);
      }
      const stopAgent = agent === "turns" ? echoTurns(service) : async () => {};
      return { ...service, senders, stop: () => stopAgent().then(service.stop) };
    } catch (error) {
      await service.stop();
      throw error;
    }
  },
});

/** Its endpoint gets what the hand-built stack's agent gets: people's messages, and nothing else. */
export const SWITCHBOARD = switchboard("Switchboard", { events: ["message.received"] });
export const WITH_DEFAULT_ENDPOINT = switchboard("default endpoint", {});
export const WITH_TURNS = switchboard("through turns", "turns");

export const HAND_BUILT: Contender = {
  name: "hand-built stack",
  async start(mocks) {
    const dataDir = await mkdtemp(join(tmpdir(), "switchboard-bench-"));
    const { databaseUrl, redisUrl, stop: stopServers } = await obtainServers({ dataDir });
    const cleanUp = () => stopServers().then(() => rm(dataDir, { recursive: true, force: true }));
    try {
      await createTable(databaseUrl);
      const parts = ["intake", "telegram-worker", ...(mocks.agentUrl ? ["agent-worker"] : [])];
      const settings: StackSettings = { ...mocks, port: await freePort(), databaseUrl, redisUrl };
      const running = await startProcesses("hand-built.ts", parts, settings);
      return { ...running, stop: () => running.stop().then(cleanUp) };
    } catch (error) {
      await cleanUp();
      throw error;
    }
  },
};

const RELAY: Contender = {
  name: "relay",
  start: async (mocks) => startProcesses("relay.ts", ["relay"], { ...mocks, port: await freePort() }),
};

export const CONTENDERS = isOn("BENCH_BASELINES") ? [SWITCHBOARD, HAND_BUILT, RELAY] : [SWITCHBOARD];

async function createTable(databaseUrl: string): Promise<void> {
  const sql = postgres(databaseUrl);
  await sql`
    create table messages (
      id bigint generated always as identity primary key,
      key text not null unique,
      inbound boolean not null,
      bot integer not null,
      chat bigint not null,
      text text not null,
      sent_id bigint,
      created_at timestamptz not null default now()
    )`.finally(() => sql.end());
}

async function startProcesses(file: string, parts: string[], settings: Settings): Promise<Running> {
  const options = { execArgv: ["--import", "tsx"], env: { BASELINE_SETTINGS: JSON.stringify(settings) } };
  const children = parts.map((part) => fork(new URL(file, import.meta.url), [part], options));
  async function stop() {
    await Promise.all(children.map((child) => child.kill() && once(child, "exit")));
  }
  try {
    await Promise.all(
      children.map(
        (child) =>
          new Promise((resolve, reject) => {
            child.once("message", resolve).once("exit", () => reject(new Error(`${file} ended before it was ready`)));
          }),
      ),
    );
  } catch (error) {
    await stop();
    throw error;
  }
  const senders = settings.botTokens.map((_, place) => String(place));
  return { url: `http://127.0.0.1:${settings.port}`, key: "none", senders, stop };
}
