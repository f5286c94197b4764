import { setTimeout as sleep } from "node:timers/promises";
import { serveJson } from "./support/http.ts";
import { startService } from "./support/service.ts";
import { startTelegram } from "./support/telegram.ts";

const ENDPOINTS = 20;
const PEOPLE = 5000;
const [QUIET_BOT, NOISY_BOT] = [1, 2];

/** One app's round trip, before and while another has 100,000 deliveries waiting at 20 endpoints that hang. */
export async function isolation(): Promise<void> {
  let onEcho = () => {};
  let hung = 0;
  const telegram = await startTelegram(() => onEcho());
  const agent = await serveJson((_path, _event, answer) => answer({ reply: "Echo" }));
  const hanging = await serveJson(() => hung++);
  const service = await startService({ TELEGRAM_API_ROOT: telegram.url });

  /** Round trips one after another, 20 a second at most. */
  async function measure(seconds: number) {
    const times: number[] = [];
    for (const end = performance.now() + seconds * 1000; performance.now() < end; await sleep(50)) {
      const started = performance.now();
      await new Promise<void>((resolve) => {
        onEcho = resolve;
        telegram.write(QUIET_BOT, 1 + (times.length % 50), "Hello");
      });
      times.push(performance.now() - started);
    }
    times.sort((a, b) => a - b);
    const at = (share: number) => times[Math.floor(times.length * share)] ?? Number.NaN;
    return { median: at(0.5), text: `median ${at(0.5).toFixed(1)} ms, p99 ${at(0.99).toFixed(0)} ms` };
  }

  try {
    const noisy = await service.createApp();
    const events = ["message.received"];
    await service.call("/v1/webhook_endpoints", { url: agent.url, events });
    await service.call("/v1/senders", { channel: "telegram", bot_token: `${QUIET_BOT}:bench` });
    await service.call("/v1/senders", { channel: "telegram", bot_token: `${NOISY_BOT}:bench` }, noisy);
    for (let count = 0; count < ENDPOINTS; count++) {
      await service.call("/v1/webhook_endpoints", { url: hanging.url, events }, noisy);
    }
    while (telegram.polledBots() < 2) await sleep(20);

    await measure(10);
    const usual = await measure(10);
    for (let person = 1; person <= PEOPLE; person++) telegram.write(NOISY_BOT, person, "Hello");
    const lastStored = async () =>
      (await service.call(`/v1/contacts?address=${PEOPLE}`, undefined, noisy)) as { data: [] };
    while ((await lastStored()).data.length === 0) await sleep(100);
    const beside = await measure(30);

    console.log(`  usually: ${usual.text}`);
    console.log(`  beside ${ENDPOINTS * PEOPLE} waiting deliveries (${hung} calls hung): ${beside.text}`);
    console.log(`  ${(beside.median / usual.median).toFixed(2)} times the usual median`);
  } finally {
    hanging.close();
    await service.stop();
    telegram.close();
    agent.close();
  }
}
