function refuse(name: string, wanted: string): never {
  console.error(`${name} must be ${wanted}, not "${process.env[name]}".`);
  process.exit(1);
}

function positive(name: string, usual: number): number {
  const value = Number(process.env[name] || usual);
  return value > 0 && Number.isFinite(value) ? value : refuse(name, "a number above 0");
}

export function isOn(name: string): boolean {
  const value = process.env[name] || "true";
  return value === "true" || (value === "false" ? false : refuse(name, "true or false"));
}

/** A workload's size times BENCH_SCALE, in whole steps. */
export function scaled(count: number, step = 1): number {
  return Math.max(1, Math.round((count * positive("BENCH_SCALE", 1)) / step)) * step;
}

/** Measures each in turn, BENCH_RUNS times over, so that a slow spell of the machine falls on all of them. */
export async function interleave<Subject, Result>(subjects: Subject[], measure: (subject: Subject) => Promise<Result>) {
  // A database of your own is empty only once.
  const runs = positive("BENCH_RUNS", process.env.BENCH_DATABASE_URL ? 1 : 3);
  const results = new Map(subjects.map((subject) => [subject, [] as Result[]]));
  for (let run = 0; run < runs; run++) {
    for (const [subject, own] of results) own.push(await measure(subject));
  }
  return results;
}

export function quantile(values: number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const place = (sorted.length - 1) * share;
  const [below = Number.NaN, above = Number.NaN] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return below + (above - below) * (place % 1);
}

export const median = (values: number[]) => quantile(values, 0.5);

/** The median and, in brackets, the range. */
export function spread(values: number[], digits = 0): string {
  const at = (share: number) => quantile(values, share).toFixed(digits);
  return values.length > 1 ? `${at(0.5)} (${at(0)} to ${at(1)})` : at(0.5);
}
