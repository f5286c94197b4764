import { setTimeout as sleep } from "node:timers/promises";
import { InFlight } from "@switchboard/shared/util/async";
import { type Echoing, withEchoing } from "./support/echoing.ts";
import { familyMb, residentMb } from "./support/memory.ts";
import { openReader } from "./support/reader.ts";
import { median, scaled } from "./support/runs.ts";
import { untilNoneMissing } from "./support/until.ts";

const PER_SECOND = 300;
const SENDS_PER_SECOND = 20;
const TICK_MS = 20;
const MINUTES = 10;
const SAMPLES_A_MINUTE = 12;

async function sample({ service: { pids }, sql, redis }: Echoing): Promise<Record<string, number>> {
  const [lanes] = await sql<[{ rows: number; bytes: number }]>`
    select ((select count(*) from lanes) + (select count(*) from lane_tails))::int as rows,
      (pg_total_relation_size('lanes') + pg_total_relation_size('lane_tails'))::float8 as bytes`;
  return {
    ...Object.fromEntries(
      ["api", "gate", "dispatcher", "poller"].map((role) => [`${role} MB`, residentMb(pids[role])]),
    ),
    "Postgres MB": pids.postgres ? familyMb(pids.postgres) : Number.NaN,
    "Redis MB": Number(/used_memory:(\d+)/.exec(await redis.info("memory"))?.[1]) / 2 ** 20,
    "Redis keys": await redis.dbsize(),
    "lane rows": lanes.rows,
    "lane tables MB": lanes.bytes / 2 ** 20,
  };
}

/** Work for the api, which echoes do not touch: a stream of all events, and sends with idempotency keys. */
async function useApi(bench: Echoing) {
  const send = await bench.openAside();
  const [{ after }] = await bench.sql<[{ after: string }]>`select max(id) as after from events`;
  const reader = await openReader(bench.service, `?after=${after}`);
  const sends = new InFlight();
  const faults: unknown[] = [];
  const sending = setInterval(
    () => sends.add(send().catch((fault) => void faults.push(fault))),
    1000 / SENDS_PER_SECOND,
  );
  return async function finish() {
    clearInterval(sending);
    await sends.finished();
    if (faults.length > 0) throw faults[0];
    await bench.allEchoed();
    await bench.allStored();
    const log = (await bench.sql<{ id: string }[]>`select id from events where id > ${after} order by seq`).map(
      ({ id }) => id,
    );
    await untilNoneMissing("events", () => reader.missing(log));
    reader.mustHave(log);
    reader.close();
  };
}

/** Ten minutes of echoes at 300 a second and sends at 20, in one run. Each figure is the median of its minute. */
export async function steady(): Promise<void> {
  const minuteMs = scaled(60_000);
  await withEchoing(async (bench) => {
    const finish = await useApi(bench);
    const started = performance.now();
    let written = 0;
    const writing = setInterval(() => {
      const due = Math.floor(((performance.now() - started) * PER_SECOND) / 1000);
      bench.write(due - written);
      written = due;
    }, TICK_MS);
    const figures = new Map<string, number[]>();
    try {
      for (let minute = 0; minute < MINUTES; minute++) {
        const samples: Record<string, number>[] = [];
        for (let count = 0; count < SAMPLES_A_MINUTE; count++) {
          await sleep(minuteMs / SAMPLES_A_MINUTE);
          samples.push(await sample(bench));
        }
        for (const name of Object.keys(samples[0] ?? {})) {
          figures.set(name, [...(figures.get(name) ?? []), median(samples.map((it) => it[name] ?? Number.NaN))]);
        }
      }
    } finally {
      clearInterval(writing);
      await finish();
    }
    console.log(`  ${written} echoes, in order, and the whole log on the stream; minute by minute:`);
    for (const [name, values] of figures) {
      console.log(`  ${name.padEnd(16)}${values.map((value) => value.toFixed(1).padStart(8)).join("")}`);
    }
  });
}
