import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import postgres from "postgres";
import { serveJson } from "./support/http.ts";
import { median, scaled } from "./support/runs.ts";
import { startService } from "./support/service.ts";
import { startTelegram } from "./support/telegram.ts";
import { untilNoneMissing } from "./support/until.ts";

const PEOPLE = scaled(2000);
const TEXT_LENGTH = 75;
/** An idle connection reports what it changed to Postgres's statistics within ten seconds. */
const STATISTICS_MS = 11_000;

type Bench = Awaited<ReturnType<typeof start>>;

/** One bot, and an endpoint with the default events that echoes what people write. */
async function start(postgresRoundTripMs?: number) {
  const echoedAt = new Map<string, number>();
  const telegram = await startTelegram((_, text) => {
    if (echoedAt.has(text)) throw new Error("An echo was sent twice");
    echoedAt.set(text, performance.now());
  });
  const agent = await serveJson<{ type: string; data: { message: { content: { text: string } } } }>(
    (_, { type, data }, answer) => answer(type === "message.received" ? { reply: data.message.content.text } : {}),
  );
  const service = await startService({ TELEGRAM_API_ROOT: telegram.url }, { postgresRoundTripMs });
  const sql = postgres(service.databaseUrl, { max: 1 });
  await service.call("/v1/webhook_endpoints", { url: agent.url });
  await service.call("/v1/senders", { channel: "telegram", bot_token: "1:bench" });
  await untilNoneMissing("polls", () => 1 - telegram.polledBots());
  let written = 0;

  return {
    service,
    sql,
    echoedAt,
    /** The next person writes. */
    write(): string {
      const text = randomBytes(TEXT_LENGTH).toString("hex").slice(0, TEXT_LENGTH);
      telegram.write(1, 1 + (written++ % PEOPLE), text);
      return text;
    },
    allEchoed: () => untilNoneMissing("echoes", () => written - echoedAt.size),
    async allStored() {
      await untilNoneMissing("messages", () => written - telegram.confirmedUpdates());
      while ((await sql`select from lanes limit 1`).length > 0) await sleep(20);
    },
    async stop() {
      await sql.end();
      await service.stop();
      telegram.close();
      agent.close();
    },
  };
}

async function using<T>(bench: Bench, work: (bench: Bench) => Promise<T>): Promise<T> {
  return work(bench).finally(bench.stop);
}

async function steadily({ write }: Bench, count: number, perSecond: number) {
  const started = performance.now();
  for (let index = 0; index < count; index++) {
    if (Number.isFinite(perSecond)) await sleep(Math.max(0, started + (index * 1000) / perSecond - performance.now()));
    write();
  }
}

/** Measured on a second round, so that making the contacts does not count. */
async function rowsAndDisk(bench: Bench, perSecond: number) {
  const echoes = 10 * PEOPLE;
  async function totalsAfter(count: number) {
    await steadily(bench, count, perSecond);
    await bench.allEchoed();
    await bench.allStored();
    await sleep(STATISTICS_MS);
    await bench.sql`vacuum`;
    return bench.sql<{ name: string; changes: number; bytes: number }[]>`
      select relname as name, (n_tup_ins + n_tup_upd + n_tup_del)::float as changes, pg_total_relation_size(relid)::float as bytes
      from pg_stat_user_tables order by relname`;
  }
  const before = await totalsAfter(PEOPLE);
  const after = await totalsAfter(echoes);
  function print(title: string, column: "changes" | "bytes", unit: number, target: number) {
    const each = after.map((table, index) => ({
      name: table.name,
      share: (table[column] - (before[index]?.[column] ?? 0)) / echoes / unit,
    }));
    const total = each.reduce((sum, { share }) => sum + share, 0);
    const largest = each.filter(({ share }) => share >= 0.05).map(({ name, share }) => `${name} ${share.toFixed(1)}`);
    console.log(`    ${title}: ${total.toFixed(1)}; target: ${target} (${largest.join(", ")})`);
  }
  console.log(Number.isFinite(perSecond) ? `  at ${perSecond} a second` : "  all at once");
  print("row changes an echo", "changes", 1, 13);
  print("KB of disk an echo", "bytes", 1000, 4.5);
}

async function loneEcho(bench: Bench) {
  // Each connection prepares a statement when it first meets it, which takes a round trip more.
  await steadily(bench, PEOPLE, 300);
  await bench.allEchoed();
  const times: number[] = [];
  for (let count = 0; count < scaled(60); count++) {
    await bench.allStored();
    const [writtenAt, text] = [performance.now(), bench.write()];
    await bench.allEchoed();
    times.push((bench.echoedAt.get(text) ?? Number.NaN) - writtenAt);
  }
  console.log(`  median ms of a lone echo, with Postgres 10 ms away: ${median(times).toFixed(0)}; target: 65`);
}

async function killedGates(bench: Bench) {
  const kills = scaled(10);
  await steadily(bench, PEOPLE, 300);
  for (let kill = 0; kill < kills; kill++) {
    await steadily(bench, 900, 300);
    await bench.service.crash("gate");
  }
  await bench.allStored();
  const unknown = await bench.sql<{ text: string }[]>`
    select content->>'text' as text from messages where error->>'channel_code' = 'delivery_unknown'`;
  const perKill = (count: number) => (count / kills).toFixed(1);
  const answered = unknown.filter(({ text }) => bench.echoedAt.has(text)).length;
  console.log(`  delivery_unknown a killed gate, at 300 a second: ${perKill(unknown.length)}`);
  console.log(`  of those, answered by the channel: ${perKill(answered)}; target: under 3`);
}

/** What an echo costs in rows, bytes and round trips, and a crash in doubt. These hardly drift with the machine. */
export async function counts(): Promise<void> {
  const wanted = (name: string) => name.includes(process.env.BENCH_ONLY ?? "");
  for (const perSecond of wanted("rows") ? [Number.POSITIVE_INFINITY, 300] : [])
    await using(await start(), (bench) => rowsAndDisk(bench, perSecond));
  if (wanted("distance")) await using(await start(10), loneEcho);
  if (wanted("kills")) await using(await start(), killedGates);
}
