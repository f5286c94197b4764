import { setTimeout as sleep } from "node:timers/promises";
import { type Echoing, withEchoing } from "./support/echoing.ts";
import { eachRun, spreadOf } from "./support/figures.ts";
import { residentMb } from "./support/memory.ts";
import { openReader } from "./support/reader.ts";
import { scaled } from "./support/runs.ts";
import { inParallel, untilNoneMissing } from "./support/until.ts";

const ECHOES = 5;

async function measure(bench: Echoing, count: number) {
  const { service, sql } = bench;
  const readers: Awaited<ReturnType<typeof openReader>>[] = [];
  // What the first stream loads is no cost of each.
  (await openReader(service)).close();
  const before = residentMb(service.pids.api);
  const kilobytesEach = () => ((residentMb(service.pids.api) - before) * 1024) / count;
  const [head] = await sql`select last_id from log_heads where livemode`;
  try {
    await inParallel(count, 50, async () => readers.push(await openReader(service)));
    await sleep(1000);
    const open = kilobytesEach();

    const started = performance.now();
    bench.write(ECHOES);
    await bench.allEchoed();
    await bench.allStored();
    const logged = await sql<{ id: string }[]>`select id from events where id > ${head?.last_id} order by seq`;
    const expected = logged.map(({ id }) => id);
    if (expected.length < 2 * ECHOES) throw new Error(`${ECHOES} echoes left only ${expected.length} events`);
    await untilNoneMissing("events", () => readers.reduce((sum, reader) => sum + reader.missing(expected), 0));
    const rate = (expected.length * count) / ((performance.now() - started) / 1000);
    for (const reader of readers) reader.mustHave(expected);
    return { open, used: kilobytesEach(), rate };
  } finally {
    for (const reader of readers) reader.close();
  }
}

/** 10,000 streams of one app on a fresh api, whose rise in resident memory they share. Each must get every event. */
export async function streams(): Promise<void> {
  const count = scaled(10_000);
  const runs = await eachRun(() => withEchoing((bench) => measure(bench, count), { STREAMS_PER_KEY: "1000000" }));
  console.log(`  KB for each of ${count} open streams: ${spreadOf(runs, "open", 1)}; target: under 30`);
  console.log(`  after the events of ${ECHOES} echoes, which none missed: ${spreadOf(runs, "used", 1)}`);
  console.log(`  frames a second: ${spreadOf(runs, "rate")}`);
}
