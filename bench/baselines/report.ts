import { median, spread } from "../support/runs.ts";
import { type Contender, HAND_BUILT, SWITCHBOARD } from "./contenders.ts";
import type { Measurement } from "./trial.ts";

/** One figure of every contender: its median, its range, and its ratio to the hand-built stack's. */
export function printFigure<Run>(
  title: string,
  results: Map<Contender, Run[]>,
  pick: (run: Run) => number,
  digits = 0,
) {
  const base = median(results.get(HAND_BUILT)?.map(pick) ?? []);
  console.log(`  ${title}`);
  for (const [{ name }, runs] of results) {
    const values = runs.map(pick);
    const ratio = base ? `${(median(values) / base).toFixed(2)}× the hand-built stack` : "";
    console.log(`    ${name.padEnd(18)}${spread(values, digits).padEnd(26)}${ratio}`);
  }
}

export function printOrderAndCosts(unit: string, results: Map<Contender, Measurement[]>): void {
  const own = results.get(SWITCHBOARD) ?? [];
  const disorder = [...results].map(([{ name }, runs]) => `${name} ${spread(runs.map((run) => run.disordered))}`);
  console.log(`  out of order, of ${own[0]?.messages}: ${disorder.join(", ")}`);
  const costs = Object.keys(own[0]?.cpuMs ?? {}).map(
    (role) => `${role} ${Math.round(median(own.map(({ cpuMs, messages }) => ((cpuMs[role] ?? 0) * 1000) / messages)))}`,
  );
  console.log(`  Switchboard's µs of CPU per ${unit}: ${costs.join(", ")}`);
}
