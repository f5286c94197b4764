import { setTimeout as sleep } from "node:timers/promises";
import { startCluster } from "./cluster/cluster.ts";
import { inflict } from "./faults/inflict.ts";
import type { PlannedFault } from "./faults/plan.ts";
import { type Fault, type History, HOLD_MS } from "./history.ts";
import { createRandom } from "./random.ts";
import { settle } from "./settle.ts";
import { call } from "./traffic/api.ts";
import { broadcast } from "./traffic/broadcaster.ts";
import { createHttpAgent } from "./traffic/http-agent.ts";
import { talk, writeMessages } from "./traffic/people.ts";
import { createSlowAgent } from "./traffic/slow-agent.ts";
import { startSockets } from "./traffic/sockets.ts";
import { followStream } from "./traffic/stream-reader.ts";
import { BOTS, BROADCAST_BOT, startTelegram, TURNS_BOT } from "./traffic/telegram.ts";
import { startWebhook } from "./traffic/webhook.ts";

interface Run {
  seed: number;
  messages: number;
  /** How long people go on writing. */
  durationMs: number;
  plan: PlannedFault[];
  dataDir: string;
  onStop(step: () => Promise<unknown>): void;
}

async function until(what: string, isTrue: () => boolean): Promise<void> {
  for (const deadline = Date.now() + 30_000; !isTrue(); await sleep(20)) {
    if (Date.now() > deadline) throw new Error(`Waited in vain until ${what}`);
  }
}

/** Runs the traffic under the faults, and fills `history`. Gives whether all work had ended by the end. */
export async function runChaos(history: History, run: Run): Promise<boolean> {
  const { seed, plan, dataDir, onStop } = run;
  const telegram = await startTelegram(history, createRandom(seed, "telegram"));
  const sockets = await startSockets(history.sockets, createRandom(seed, "sockets"));
  onStop(sockets.stop);
  const onBadExit = (description: string) => history.exits.push(description);
  const cluster = await startCluster({
    dataDir,
    telegramUrl: telegram.url,
    simulatorUrl: sockets.url,
    onBadExit,
    onStop,
  });

  const slowAgent = createSlowAgent(history, cluster, createRandom(seed, "turns"));
  const webhook = await startWebhook(history, createRandom(seed, "webhook"), slowAgent);
  const agent = createHttpAgent(history, cluster);
  await call(cluster, "/v1/webhook_endpoints", {
    url: webhook.url,
    events: ["message.received"],
    ack_timeout_seconds: HOLD_MS / 1000,
  });
  await followStream(cluster, (event) => {
    history.stream.push(event);
    agent.hear(event);
  });
  for (let bot = 1; bot <= BOTS; bot++)
    await call(cluster, "/v1/senders", { channel: "telegram", bot_token: `${bot}:chaos` });
  const turnsApp = { apis: cluster.apis, key: cluster.turnsKey };
  await call(turnsApp, "/v1/senders", { channel: "telegram", bot_token: `${TURNS_BOT}:chaos` });
  const socketsApp = { apis: cluster.apis, key: cluster.socketsKey };
  await sockets.start(socketsApp);
  const announcer = await call<{ id: string }>(socketsApp, "/v1/senders", {
    channel: "telegram",
    bot_token: `${BROADCAST_BOT}:chaos`,
  });
  await until("every bot is polled", () => telegram.polledBots() === BROADCAST_BOT);

  const started = Date.now();
  const seconds = (ms: number) => (ms / 1000).toFixed(1).padStart(5);
  function onOver(fault: Fault) {
    history.faults.push(fault);
    const { kind, target, from, to } = fault;
    const progress = `${history.shown.length} of ${history.written.length} echoed`;
    console.log(
      `${seconds(from - started)} to ${seconds(to - started)} s  ${`${kind} ${target}`.padEnd(28)}${progress}`,
    );
  }

  await Promise.all([
    writeMessages(history, telegram, createRandom(seed, "people"), run),
    talk(history.turns, telegram, createRandom(seed, "talkers"), run.durationMs),
    sockets.write(run.durationMs),
    broadcast(history.broadcasts, socketsApp, announcer.id, run.durationMs),
    // The reader needs an event to resume after.
    until("the stream gives an event", () => history.stream.length > 0).then(() =>
      inflict(plan, { cluster, telegram, webhook, sockets }, onOver),
    ),
  ]);
  const hasSettled = await settle(
    history,
    { echoes: cluster, turns: turnsApp, sockets: socketsApp },
    () => agent.isIdle() && slowAgent.isIdle(),
  );
  await sockets.readScreens();
  return hasSettled;
}
