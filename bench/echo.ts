import { setTimeout as sleep } from "node:timers/promises";
import { CONTENDERS } from "./baselines/contenders.ts";
import { printFigure, printOrderAndCosts } from "./baselines/report.ts";
import { PEOPLE, startTrial } from "./baselines/trial.ts";
import { interleave, quantile, scaled } from "./support/runs.ts";

/** 20,000 messages wait at Telegram at once, for a service that has just started. */
export async function echoRate(): Promise<void> {
  const messages = scaled(20_000);
  const results = await interleave(CONTENDERS, async (contender) => {
    const trial = await startTrial(contender, "echoes");
    try {
      await trial.allPolled();
      return await trial.measure(messages, () => {
        for (let number = 0; number < messages; number++) trial.write(number);
      });
    } finally {
      await trial.stop();
    }
  });
  printFigure("echoes a second", results, (run) => run.rate);
  printOrderAndCosts("echo", results);
}

/** 100 messages a second for 10 seconds, after every person has written once. */
export async function echoLatency(): Promise<void> {
  const messages = scaled(1000);
  const results = await interleave(CONTENDERS, async (contender) => {
    const trial = await startTrial(contender, "echoes");
    try {
      await trial.allPolled();
      for (let number = 0; number < PEOPLE; number++) trial.write(number);
      await trial.allArrived(PEOPLE);
      // The last of those are still being recorded as sent.
      await sleep(300);
      const measurement = await trial.measure(messages, async () => {
        const started = performance.now();
        for (let count = 0; count < messages; count++) {
          await sleep(Math.max(0, started + count * 10 - performance.now()));
          trial.write(PEOPLE + count);
        }
      });
      return { ...measurement, latencies: trial.latencies.slice(PEOPLE) };
    } finally {
      await trial.stop();
    }
  });
  printFigure("median round trip at 100 a second, in ms", results, (run) => quantile(run.latencies, 0.5), 1);
  printFigure("p99, in ms", results, (run) => quantile(run.latencies, 0.99), 1);
  printOrderAndCosts("echo", results);
}
