import { setTimeout as sleep } from "node:timers/promises";

const STALL_MS = 40_000;

/** Waits until nothing is missing, and fails if the count stops falling. */
export async function untilNoneMissing(what: string, countMissing: () => number): Promise<void> {
  let [least, since] = [Number.POSITIVE_INFINITY, 0];
  for (let missing = countMissing(); missing > 0; missing = countMissing()) {
    if (missing < least) [least, since] = [missing, performance.now()];
    if (performance.now() - since > STALL_MS) throw new Error(`${missing} ${what} never came`);
    await sleep(5);
  }
}

/** Calls `work` with 0 to `count` - 1, `width` at a time. */
export async function inParallel(count: number, width: number, work: (index: number) => Promise<unknown>) {
  let next = 0;
  const worker = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: width }, worker));
}
