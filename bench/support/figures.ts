import { interleave, spread } from "./runs.ts";

/** The results of BENCH_RUNS runs of a workload that has no baseline. */
export async function eachRun<Result>(measure: () => Promise<Result>): Promise<Result[]> {
  return [...(await interleave([measure], (run) => run())).values()].flat();
}

/** One figure's median and range over those runs. */
export function spreadOf<Name extends string>(runs: Record<Name, number>[], name: Name, digits = 0): string {
  const values = runs.map((run) => run[name]);
  return spread(values, digits);
}
