import { setTimeout as sleep } from "node:timers/promises";
import { cpuSince } from "./support/cpu.ts";
import { serveJson } from "./support/http.ts";
import { startService } from "./support/service.ts";
import { startTelegram } from "./support/telegram.ts";

const BOTS = 4;
const PEOPLE = 2000;
const STALL_MS = 20_000;

/** A service with one app, its four bots, and a webhook agent that answers every message with its own text. */
async function setUp() {
  const sentAt: number[] = [];
  const latencies: number[] = [];
  const lastEchoed = new Map<number, number>();
  let disordered = 0;

  const telegram = await startTelegram((person, text) => {
    const number = Number(text);
    if (number !== (lastEchoed.get(person) ?? person - 1 - PEOPLE) + PEOPLE) disordered++;
    lastEchoed.set(person, number);
    latencies.push(performance.now() - (sentAt[number] ?? Number.NaN));
  });
  const agent = await serveJson<{ data: { message: { content: { text: string } } } }>((_, event, answer) =>
    answer({ reply: event.data.message.content.text }),
  );
  const service = await startService({ TELEGRAM_API_ROOT: telegram.url });
  await service.call("/v1/webhook_endpoints", { url: agent.url, events: ["message.received"] });
  for (let bot = 1; bot <= BOTS; bot++)
    await service.call("/v1/senders", { channel: "telegram", bot_token: `${bot}:bench` });
  while (telegram.polledBots() < BOTS) await sleep(20);

  return {
    service,
    latencies,
    /** The next person in turn writes. */
    write() {
      const number = sentAt.push(performance.now()) - 1;
      telegram.write(1 + (number % BOTS), 1 + (number % PEOPLE), String(number));
    },
    async allEchoed() {
      for (let seen = 0, since = performance.now(); latencies.length < sentAt.length; await sleep(5)) {
        if (latencies.length > seen) [seen, since] = [latencies.length, performance.now()];
        if (performance.now() - since > STALL_MS) throw new Error(`${sentAt.length - seen} echoes never came`);
      }
      if (disordered > 0) throw new Error(`${disordered} echoes were doubled or out of order`);
    },
    async stop() {
      await service.stop();
      telegram.close();
      agent.close();
    },
  };
}

function printCosts(cpuMs: Record<string, number>, echoes: number): void {
  const costs = Object.entries(cpuMs).map(([name, ms]) => `${name} ${Math.round((ms * 1000) / echoes)}`);
  console.log(`  µs of CPU per echo: ${costs.join(", ")}`);
}

/** 20,000 messages wait at Telegram at once, for a service that has just started. */
export async function echoRate(): Promise<void> {
  const messages = 20_000;
  const bench = await setUp();
  try {
    const cpu = cpuSince(bench.service.pids);
    const started = performance.now();
    for (let count = 0; count < messages; count++) bench.write();
    await bench.allEchoed();
    const seconds = (performance.now() - started) / 1000;
    console.log(`  ${Math.round(messages / seconds)} echoes a second, each once and in order`);
    printCosts(cpu(), messages);
  } finally {
    await bench.stop();
  }
}

/** 100 messages a second for 20 seconds, after every person has written once. */
export async function echoLatency(): Promise<void> {
  const bench = await setUp();
  try {
    for (let count = 0; count < PEOPLE; count++) bench.write();
    await bench.allEchoed();
    const messages = 2000;
    const cpu = cpuSince(bench.service.pids);
    const started = performance.now();
    for (let count = 0; count < messages; count++) {
      await sleep(started + count * 10 - performance.now());
      bench.write();
    }
    await bench.allEchoed();
    const sorted = bench.latencies.slice(PEOPLE).sort((a, b) => a - b);
    const at = (share: number) => sorted[Math.floor(sorted.length * share)]?.toFixed(1);
    console.log(`  round trip at 100 a second: median ${at(0.5)} ms, p99 ${at(0.99)} ms`);
    printCosts(cpu(), messages);
  } finally {
    await bench.stop();
  }
}
