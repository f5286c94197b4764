import { setTimeout as sleep } from "node:timers/promises";
import { cpuSince } from "../support/cpu.ts";
import { eachRun, spreadOf } from "../support/figures.ts";
import { scaled } from "../support/runs.ts";
import { type Turns, withLoops, withTurns } from "./setup.ts";

/** Percent of a core that the api, Postgres and Redis use together for this long. */
async function watchCpu({ service }: Turns, ms: number) {
  const cpu = cpuSince(service.pids);
  const started = performance.now();
  await sleep(ms);
  const { api = Number.NaN, postgres = Number.NaN, redis = Number.NaN } = cpu();
  return { percent: (100 * (api + postgres + redis)) / (performance.now() - started) };
}

/** 1,000 claims wait while nobody writes. */
export async function idleClaims(): Promise<void> {
  const [claims, wait] = [scaled(1000), Math.min(scaled(30), 30)];
  const waitMs = wait * 1000;
  await withTurns(async (bench) => {
    async function claimForEver(terms: object, signal: AbortSignal): Promise<never> {
      for (;;) {
        const started = performance.now();
        const turns = await bench.claim({ wait, ...terms }, signal);
        if (turns.length > 0 || performance.now() - started < waitMs - 100) throw new Error("A claim did not wait");
      }
    }

    /** Measures the second half of the claims' first wait, which has no request in it. */
    const whileWaiting = (termsOf: (index: number) => object) =>
      eachRun(() =>
        withLoops(
          claims,
          (signal, index) => claimForEver(termsOf(index), signal),
          () => sleep(waitMs * 0.45).then(() => watchCpu(bench, waitMs / 2)),
        ),
      );

    const report = (name: string, runs: { percent: number }[]) =>
      console.log(`    ${name}: ${spreadOf(runs, "percent", 1)}`);

    console.log("  % of a core for the api, Postgres and Redis; target: under 3");
    await sleep(waitMs / 3);
    report("with no claim", await eachRun(() => watchCpu(bench, waitMs / 2)));
    report(`while ${claims} claims wait`, await whileWaiting(() => ({})));
    // These share no queue in the api, as the claims of different apps would not.
    report("the same, each on its own terms", await whileWaiting((index) => ({ merge_window_ms: 1000 + index })));

    const staggered = (signal: AbortSignal, index: number) =>
      sleep((index / claims) * waitMs, undefined, { signal }).then(() => claimForEver({}, signal));
    const renewing = () => sleep(waitMs).then(() => eachRun(() => watchCpu(bench, waitMs)));
    report(`with each made again every ${wait} s, at its own time`, await withLoops(claims, staggered, renewing));
  });
}
