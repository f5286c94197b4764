import { setTimeout as sleep } from "node:timers/promises";
import { CONTENDERS, WITH_DEFAULT_ENDPOINT, WITH_TURNS } from "./baselines/contenders.ts";
import { printFigure, printOrderAndCosts } from "./baselines/report.ts";
import { PEOPLE, withTrial } from "./baselines/trial.ts";
import { interleave, quantile, scaled } from "./support/runs.ts";

/** 20,000 messages wait at Telegram at once: first for a service that has just started, and then again. */
export async function echoRate(): Promise<void> {
  const messages = scaled(20_000);
  const all = [...CONTENDERS, WITH_DEFAULT_ENDPOINT, WITH_TURNS];
  const chosen = all.filter(({ name }) => name.includes(process.env.BENCH_ONLY ?? ""));
  const results = await interleave(chosen, (contender) =>
    withTrial(contender, "echoes", async (trial) => {
      const burst = (first: number) =>
        trial.measure(messages, () => {
          // A turn would merge a person's waiting messages into one, and have a tenth of the work.
          if (contender === WITH_TURNS) return trial.converse(first, messages);
          for (let count = 0; count < messages; count++) trial.write(first + count);
        });
      const cold = await burst(0);
      return { ...(await burst(messages)), coldRate: cold.rate };
    }),
  );
  printFigure("echoes a second, just after the start", results, (run) => run.coldRate);
  printFigure("echoes a second, the second time", results, (run) => run.rate);
  printOrderAndCosts("echo", results);
}

/** 100 messages a second for 40 seconds, of which the first 20 bring every person in and let V8 compile the path. */
export async function echoLatency(): Promise<void> {
  const results = await interleave(CONTENDERS, (contender) =>
    withTrial(contender, "echoes", async (trial) => {
      const steadily = (first: number) =>
        trial.measure(PEOPLE, async () => {
          const started = performance.now();
          for (let count = 0; count < PEOPLE; count++) {
            await sleep(Math.max(0, started + count * 10 - performance.now()));
            trial.write(first + count);
          }
        });
      await steadily(0);
      const measurement = await steadily(PEOPLE);
      return { ...measurement, cold: trial.latencies.slice(0, PEOPLE), warm: trial.latencies.slice(PEOPLE) };
    }),
  );
  printFigure("median round trip in ms, just after the start", results, (run) => quantile(run.cold, 0.5), 1);
  printFigure("p99, just after the start", results, (run) => quantile(run.cold, 0.99), 1);
  printFigure("median round trip in ms, after 20 s", results, (run) => quantile(run.warm, 0.5), 1);
  printFigure("p99, after 20 s", results, (run) => quantile(run.warm, 0.99), 1);
  printOrderAndCosts("echo", results);
}
