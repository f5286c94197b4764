import { median, spread } from "../support/runs.ts";
import { type Contender, HAND_BUILT } from "./contenders.ts";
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
  const disorder = [...results].map(([{ name }, runs]) => `${name} ${spread(runs.map((run) => run.disordered))}`);
  console.log(`  out of order: ${disorder.join(", ")}`);
  for (const [{ name }, runs] of results) {
    const costs = Object.keys(runs[0]?.cpuMs ?? {}).map((role) => {
      const each = runs.map(({ cpuMs, messages }) => ((cpuMs[role] ?? 0) * 1000) / messages);
      return `${role} ${Math.round(median(each))}`;
    });
    if (costs.length > 0) console.log(`  µs of CPU per ${unit}, ${name}: ${costs.join(", ")}`);
  }
}
