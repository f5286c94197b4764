import { type Echoing, withEchoing } from "./support/echoing.ts";
import { eachRun, spreadOf } from "./support/figures.ts";
import { peakMbSince, residentMb } from "./support/memory.ts";
import { openReader } from "./support/reader.ts";
import { scaled } from "./support/runs.ts";
import { seedEvents } from "./support/seed.ts";
import { untilNoneMissing } from "./support/until.ts";

/** Resumes `count` events before the end of `log`. */
async function resumeFrom({ service }: Echoing, log: string[], count: number) {
  const expected = log.slice(-count);
  const peak = peakMbSince(service.pids.api);
  const started = performance.now();
  const reader = await openReader(service, `?after=${log.at(-count - 1)}`);
  try {
    await untilNoneMissing("events", () => reader.missing(expected));
    const rate = count / ((performance.now() - started) / 1000);
    reader.mustHave(expected);
    return { rate, peak: peak() };
  } finally {
    reader.close();
  }
}

/** A stream resumes 100,000 events back. Memory is flat if the api peaks little higher than for a fifth as many. */
export async function resume(): Promise<void> {
  const events = scaled(100_000);
  const fewer = Math.ceil(events / 5);
  await withEchoing(async (bench) => {
    bench.write(100);
    await bench.allEchoed();
    await bench.allStored();
    await seedEvents(bench.sql, events);
    const log = (await bench.sql<{ id: string }[]>`select id from events order by seq`).map(({ id }) => id);

    const atRest = residentMb(bench.service.pids.api);
    const short = await resumeFrom(bench, log, fewer);
    const runs = await eachRun(() => resumeFrom(bench, log, events));
    console.log(`  events a second, ${events} in order: ${spreadOf(runs, "rate")}; target: at least 20,000`);
    console.log(
      `  the api's MB: ${atRest.toFixed(0)} at rest, ${short.peak.toFixed(0)} at its peak for ${fewer} events`,
    );
    console.log(`  at its peak for ${events}: ${spreadOf(runs, "peak")}; target: flat`);
  });
}
