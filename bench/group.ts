import { setTimeout as sleep } from "node:timers/promises";
import { eachRun, spreadOf } from "./support/figures.ts";
import { serveJson } from "./support/http.ts";
import { median } from "./support/runs.ts";
import { startService } from "./support/service.ts";
import { startTelegram } from "./support/telegram.ts";

const [BOT, GROUP, MEMBERS, PER_SECOND] = [1, -1001, 1000, 50];
const MODES = ["addressed", "context", "all"] as const;

/** A direct chat's round trip, alone and beside a busy group on the same bot. One in 50 of the group's messages is for the bot. */
async function measure() {
  let onEcho = () => {};
  const telegram = await startTelegram((chat) => chat > 0 && onEcho());
  const agent = await serveJson<{ data: { message: { addressed?: boolean } } }>((_, { data }, answer) =>
    answer(data.message.addressed === false ? {} : { reply: "Echo" }),
  );
  const service = await startService({ TELEGRAM_API_ROOT: telegram.url });
  let written = 0;

  async function roundTrip(seconds: number) {
    const times: number[] = [];
    for (
      const end = performance.now() + seconds * 1000;
      performance.now() < end;
      await sleep(30 + Math.random() * 40)
    ) {
      const started = performance.now();
      await new Promise<void>((resolve) => {
        onEcho = resolve;
        telegram.write(BOT, MEMBERS + 1 + (times.length % 50), "Hello");
      });
      times.push(performance.now() - started);
    }
    return median(times);
  }

  function talk() {
    written++;
    telegram.write(BOT, 1 + (written % MEMBERS), written % 50 === 0 ? "Jeeves, hello" : `Talk ${written}`, GROUP);
  }

  try {
    await service.call("/v1/webhook_endpoints", { url: agent.url, events: ["message.received"] });
    const sender = (await service.call("/v1/senders", { channel: "telegram", bot_token: `${BOT}:bench` })) as {
      id: string;
    };
    while (telegram.polledBots() < 1) await sleep(20);
    await roundTrip(15);
    const ratios = { alone: await roundTrip(10), addressed: 0, context: 0, all: 0 };
    for (const groups of MODES) {
      await service.call(`/v1/senders/${sender.id}`, { groups, wake_words: ["Jeeves"] }, service.key, {}, "PATCH");
      const talking = setInterval(talk, 1000 / PER_SECOND);
      ratios[groups] = (await roundTrip(20)) / ratios.alone;
      clearInterval(talking);
    }
    return ratios;
  } finally {
    await service.stop();
    telegram.close();
    agent.close();
  }
}

export async function busyGroup(): Promise<void> {
  const runs = await eachRun(measure);
  console.log(`  a direct chat alone: median ${spreadOf(runs, "alone", 1)} ms`);
  for (const mode of MODES) console.log(`  beside the group, with ${mode}: ${spreadOf(runs, mode, 2)} times that`);
}
