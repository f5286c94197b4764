import { setTimeout as sleep } from "node:timers/promises";
import { eachRun, spreadOf } from "../support/figures.ts";
import { median, quantile, scaled } from "../support/runs.ts";
import { untilNoneMissing } from "../support/until.ts";
import { type Turns, WINDOW_MS, withLoops, withTurns } from "./setup.ts";

const CLAIMS = 8;
const GAP_MS = 50;
/** Each writes every five seconds, so later turns have a history to read. */
const PEOPLE = 100;

async function measure(bench: Turns) {
  const [warmUp, timed] = [scaled(400), scaled(600)];
  const writtenAt: number[] = [];
  const fromStored: number[] = [];
  const fromWritten: number[] = [];
  let answered = 0;

  async function agent(signal: AbortSignal): Promise<never> {
    for (;;) {
      const [turn] = await bench.claim({ wait: 30 }, signal);
      const dueSince = Date.now() - WINDOW_MS;
      if (!turn) continue;
      const { number } = bench.messageOf(turn);
      // The window starts as the service stores the message.
      const late = dueSince - Date.parse(turn.messages[0]?.created_at ?? "");
      if (!(late >= 0)) throw new Error(`${turn.id} came ${-late} ms before the end of its merge window`);
      if (number >= warmUp) {
        fromStored.push(late);
        fromWritten.push(dueSince - (writtenAt[number] ?? Number.NaN));
      }
      await bench.service.call(`/v1/turns/${turn.id}/answer`, { reply: turn.text });
      answered++;
    }
  }

  await withLoops(CLAIMS, agent, async () => {
    const started = performance.now();
    for (let count = 0; count < warmUp + timed; count++) {
      // Up to a gap late, or every window would end just as a later message arrives.
      await sleep(Math.max(0, started + count * GAP_MS + ((count * 37) % GAP_MS) - performance.now()));
      writtenAt[bench.write(count % PEOPLE)] = Date.now();
    }
    await untilNoneMissing("turns", () => warmUp + timed - answered);
  });
  return { median: median(fromStored), p99: quantile(fromStored, 0.99), whole: median(fromWritten) };
}

/** People write 20 messages a second, and eight claims wait for them. */
export async function turnLatency(): Promise<void> {
  const runs = await eachRun(() => withTurns(measure));
  console.log(`  median ms from a merge window's end to the turn: ${spreadOf(runs, "median")}; target: at most 25`);
  console.log(`  p99: ${spreadOf(runs, "p99")}`);
  console.log(`  median, with the window counted from when the person wrote: ${spreadOf(runs, "whole")}`);
}
