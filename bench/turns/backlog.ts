import { setTimeout as sleep } from "node:timers/promises";
import { eachRun, spreadOf } from "../support/figures.ts";
import { median, scaled } from "../support/runs.ts";
import { type Turns, WINDOW_MS, withTurns } from "./setup.ts";

const ROUNDS = 10;
/** The first rounds let V8 compile the path. */
const WARM_UP_ROUNDS = 5;

/** Times one claim, and ends its turn in silence. */
async function timeClaim(bench: Turns) {
  const started = performance.now();
  const [turn] = await bench.claim({});
  const ms = performance.now() - started;
  if (!turn) throw new Error("A claim found nothing, though conversations were waiting");
  await bench.service.call(`/v1/turns/${turn.id}/answer`, {});
  return { ms, person: bench.messageOf(turn).person };
}

/** Has `count` people write, and times the app's first claim, which must find them all in the log. */
async function fill(bench: Turns, count: number) {
  for (let person = 0; person < count; person++) bench.write(person);
  await bench.allStored();
  await sleep(WINDOW_MS);
  const { ms, person } = await timeClaim(bench);
  return { bench, firstMs: ms, answered: [person], times: [] as number[] };
}

async function measure(first: Turns, second: Turns, sizes: { few: number; many: number }) {
  const [few, many] = [await fill(first, sizes.few), await fill(second, sizes.many)];
  for (let round = 0; round < ROUNDS; round++) {
    // Those who were answered write again, so at least nine in ten conversations always wait.
    for (const { bench, answered } of [few, many]) {
      for (const person of answered.splice(0)) bench.write(person);
      await bench.allStored();
    }
    await sleep(WINDOW_MS);
    for (let claim = 0; claim < sizes.few / ROUNDS; claim++) {
      for (const { bench, answered, times } of [few, many]) {
        const { ms, person } = await timeClaim(bench);
        answered.push(person);
        if (round >= WARM_UP_ROUNDS) times.push(ms);
      }
    }
  }
  const [fewMs, manyMs] = [median(few.times), median(many.times)];
  return { fewMs, manyMs, ratio: manyMs / fewMs, fewFirst: few.firstMs, manyFirst: many.firstMs };
}

/** Two services, with 1,000 and 100,000 conversations waiting, are claimed from in turn. */
export async function claimFromBacklog(): Promise<void> {
  const [few, many] = [scaled(1000, ROUNDS), scaled(100_000)];
  const runs = await eachRun(() => withTurns((first) => withTurns((second) => measure(first, second, { few, many }))));
  console.log(`  median ms of a claim with ${few} conversations waiting: ${spreadOf(runs, "fewMs", 2)}`);
  console.log(`  with ${many}: ${spreadOf(runs, "manyMs", 2)}`);
  console.log(`  the ratio: ${spreadOf(runs, "ratio", 2)}; target: at most 2`);
  console.log(`  ms of the app's first claim, which searches the log, with ${few}: ${spreadOf(runs, "fewFirst")}`);
  console.log(`  with ${many}: ${spreadOf(runs, "manyFirst")}`);
}
