import { setTimeout as sleep } from "node:timers/promises";
import { cpuSince } from "../support/cpu.ts";
import { eachRun, spreadOf } from "../support/figures.ts";
import { median, scaled } from "../support/runs.ts";
import { type Turns, withLoops, withTurns } from "./setup.ts";

/** Percent of a core, in each of some windows that follow one another. */
function watchCpu({ service }: Turns, windowMs: number) {
  return eachRun(async () => {
    const cpu = cpuSince(service.pids);
    const started = performance.now();
    await sleep(windowMs);
    const { api = Number.NaN, postgres = Number.NaN, redis = Number.NaN } = cpu();
    const percent = (ms: number) => (100 * ms) / (performance.now() - started);
    return {
      all: percent(api + postgres + redis),
      api: percent(api),
      postgres: percent(postgres),
      redis: percent(redis),
    };
  });
}

/** 1,000 claims wait while nobody writes. Each is made again when its 30 seconds are up, at its own time. */
export async function idleClaims(): Promise<void> {
  const [claims, wait] = [scaled(1000), Math.min(scaled(30), 30)];
  // As long as a claim waits, so that each is renewed once in it.
  const windowMs = wait * 1000;
  await withTurns(async (bench) => {
    await sleep(windowMs);
    const baseline = await watchCpu(bench, windowMs);
    const idle = median(baseline.map(({ all }) => all));
    console.log(`  % of a core for the api, Postgres and Redis, with no claim: ${spreadOf(baseline, "all", 1)}`);

    async function measure(name: string, termsOf: (index: number) => object) {
      async function agent(signal: AbortSignal, index: number): Promise<never> {
        await sleep((index / claims) * windowMs, undefined, { signal });
        for (;;) {
          const started = performance.now();
          const turns = await bench.claim({ wait, ...termsOf(index) }, signal);
          if (turns.length > 0 || performance.now() - started < windowMs - 100) throw new Error("A claim did not wait");
        }
      }
      // In the first window the claims open their connections, and in the second they are first renewed.
      const runs = await withLoops(claims, agent, () => sleep(2 * windowMs).then(() => watchCpu(bench, windowMs)));
      const added = runs.map(({ all }) => ({ added: all - idle }));
      const parts = (["api", "postgres", "redis"] as const).map((part) => `${part} ${spreadOf(runs, part, 1)}`);
      console.log(`  with ${claims} claims ${name}: ${spreadOf(runs, "all", 1)} in all; target: under 3`);
      console.log(`    above the baseline: ${spreadOf(added, "added", 1)}; the parts of all: ${parts.join(", ")}`);
    }

    await measure("on the same terms", () => ({}));
    // These share no queue in the api, as the claims of different apps would not.
    await measure("each on its own terms", (index) => ({ merge_window_ms: 1000 + index }));
  });
}
