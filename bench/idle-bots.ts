import { setTimeout as sleep } from "node:timers/promises";
import { cpuSince } from "./support/cpu.ts";
import { eachRun, spreadOf } from "./support/figures.ts";
import { serveJson } from "./support/http.ts";
import { peakMbSince } from "./support/memory.ts";
import { scaled } from "./support/runs.ts";
import { startService } from "./support/service.ts";
import { inParallel, untilNoneMissing } from "./support/until.ts";

/** As long as a poll lasts, so that each bot renews its own once. */
const WINDOW_MS = 50_000;

/** A Bot API at which nobody writes: every poll ends empty when its time is up. */
async function startQuietTelegram() {
  const polling = new Set<number>();
  const server = await serveJson<{ timeout?: number }>((path, { timeout = 0 }, answer) => {
    const id = Number.parseInt(path.slice("/bot".length), 10);
    if (!path.endsWith("/getUpdates"))
      return answer({ ok: true, result: { id, is_bot: true, first_name: `Bot ${id}`, username: `bench${id}_bot` } });
    polling.add(id);
    setTimeout(() => {
      polling.delete(id);
      answer({ ok: true, result: [] });
    }, timeout * 1000).unref();
  });
  return { ...server, polling };
}

/** 1,000 bots that nobody writes to. The runs follow one another on one service. */
export async function idleBots(): Promise<void> {
  const bots = scaled(1000);
  const telegram = await startQuietTelegram();
  const service = await startService({ TELEGRAM_API_ROOT: telegram.url });
  const allPolled = () => untilNoneMissing("polls", () => bots - telegram.polling.size);
  try {
    await inParallel(bots, 8, (index) =>
      service.call("/v1/senders", { channel: "telegram", bot_token: `${index + 1}:bench` }),
    );
    await allPolled();
    // The first polls are shorter.
    await sleep(scaled(27_000));

    const runs = await eachRun(async () => {
      const peak = peakMbSince(service.pids.poller);
      const cpu = cpuSince(service.pids);
      const started = performance.now();
      await sleep(scaled(WINDOW_MS));
      const { mocks: _, ...used } = cpu();
      const percent = (ms = 0) => (100 * ms) / (performance.now() - started);
      const all = percent(Object.values(used).reduce((sum, ms) => sum + ms, 0));
      const figures = { all, poller: percent(used.poller), postgres: percent(used.postgres), megabytes: peak() };
      await allPolled();
      return figures;
    });
    console.log(`  % of a core for ${bots} bots, all roles and servers: ${spreadOf(runs, "all", 1)}; target: under 5`);
    console.log(`  the poller's part: ${spreadOf(runs, "poller", 1)}; Postgres's: ${spreadOf(runs, "postgres", 1)}`);
    console.log(`  the poller's peak MB: ${spreadOf(runs, "megabytes")}; target: under 300`);
  } finally {
    await service.stop();
    telegram.close();
  }
}
