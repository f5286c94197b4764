import { timePart } from "@switchboard/shared/contract/ids";
import { DAY } from "@switchboard/shared/contract/limits";
import { type Echoing, withEchoing } from "./support/echoing.ts";
import { interleave, median, scaled, spread } from "./support/runs.ts";

const [MESSAGES, CONVERSATIONS] = [scaled(1_000_000), scaled(200_000)];
const VOCABULARY = 50_000;
const READS = 7;

/** Twelve words whose frequencies fall as a language's do: `word1` is in half of all messages. */
const sentence = () => Array.from({ length: 12 }, () => `word${Math.floor(VOCABULARY ** Math.random())}`).join(" ");

/** One app's 90 days. Every hundredth conversation is with staff. */
async function seed({ sql }: Echoing) {
  const start = Date.now() - 90 * DAY;
  const hours = Array.from({ length: 90 * 24 }, (_, hour) => timePart(start + hour * 3_600_000));
  const idOf = (prefix: string, n: string, total: number) =>
    sql`${prefix} || (${hours}::text[])[1 + ${sql(n)}::bigint * ${hours.length} / ${total + 1}] || lpad(${sql(n)}::text, 16, '0')`;
  await sql`
    with made as materialized (
      select n, ${idOf("ct_", "n", CONVERSATIONS)} as contact, ${idOf("conv_", "n", CONVERSATIONS)} as id, s.id as sender, app_id,
        now() - random() * interval '90 days' as at
      from generate_series(1, ${CONVERSATIONS}::int) n, (select * from senders limit 1) s),
    people as (
      insert into contacts (id, app_id, livemode, channel, recipient, display_name, address, created_at)
      select contact, app_id, true, 'telegram', 'seed' || n, (array['José', 'Maria', 'Ada', 'Иван'])[1 + n % 4] || ' García' || n % 5000,
        json_build_object('phone', '+1555' || 1000000 + n), at from made)
    insert into conversations (id, app_id, livemode, channel, sender_id, contact_id, recipient, opted_in, last_inbound_at, created_at, control)
    select id, app_id, true, 'telegram', sender, contact, 'seed' || n, true, at, at, case when n % 100 = 0 then 'human' end from made`;
  await sql`
    insert into messages (id, app_id, livemode, conversation_id, direction, status, content, created_at, updated_at)
    select ${idOf("msg_", "n", MESSAGES)}, app_id, true, ${idOf("conv_", "person", CONVERSATIONS)}, 'in', 'received',
      json_build_object('type', 'text', 'text', 'order-' || n || ' ' || (
        select string_agg('word' || floor(${VOCABULARY}::float ^ random()), ' ') from generate_series(n, n + 11))), now(), now()
    from generate_series(1, ${MESSAGES}::int) n, lateral (select 1 + n % ${CONVERSATIONS} as person) p, (select app_id from senders limit 1) s`;
  await sql`vacuum analyze`;
}

async function timeReads(bench: Echoing) {
  const read = await bench.service.signIn();
  const [{ app_id, id }] = await bench.sql<
    [{ app_id: string; id: string }]
  >`select app_id, id from conversations limit 1`;
  const paths = {
    "a word in half of all messages": "v1/messages?q=word1",
    "a word in 1% of them": "v1/messages?q=word100",
    "a rare word": "v1/messages?q=word40000",
    "two common words": "v1/messages?q=word1+word2",
    "an old order number": "v1/messages?q=order-77",
    "a word in one chat": `v1/messages?q=word1&conversation=${id}`,
    "the dashboard's search": "search?q=word1",
    "the inbox": "inbox?limit=40",
    "a common name": "inbox?q=jose",
    "a rare name": "inbox?q=garcia4242",
    "part of a phone number": "inbox?q=100+4242",
    "the queue": "inbox?queue=all&limit=40",
  };
  for (const [name, path] of Object.entries(paths)) {
    const times: number[] = [];
    for (let count = 0; count < READS; count++) {
      const started = performance.now();
      const { data } = await read(`/apps/${app_id}/live/${path}`);
      times.push(performance.now() - started);
      if (data.length === 0 && !name.includes("one chat")) throw new Error(`Nothing was found for ${name}`);
    }
    console.log(`  ${name.padEnd(34)}${spread(times, 0)} ms; target: 200`);
  }
}

/** Two services take turns, of which one has lost the indexes that search and the inbox need. */
async function timeIndexing(indexed: Echoing, bare: Echoing) {
  await bare.sql`drop index messages_by_words, contacts_by_words, conversations_by_activity`;
  async function rateOf(bench: Echoing) {
    const [count, started] = [scaled(10_000), performance.now()];
    bench.write(count, sentence);
    await bench.allEchoed();
    await bench.allStored();
    return count / ((performance.now() - started) / 1000);
  }
  for (const bench of [indexed, bare]) await rateOf(bench);
  const [withIndexes = [], without = []] = (await interleave([indexed, bare], rateOf)).values();
  const cost = (100 * (1 - median(withIndexes) / median(without))).toFixed(0);
  console.log(
    `  echoes a second: ${spread(withIndexes, 0)}, and ${spread(without, 0)} without: ${cost}% fewer; target: under 10%`,
  );
}

export async function search(): Promise<void> {
  const wanted = (name: string) => name.includes(process.env.BENCH_ONLY ?? "");
  if (wanted("indexing")) await withEchoing((indexed) => withEchoing((bare) => timeIndexing(indexed, bare)));
  if (wanted("reads")) await withEchoing((bench) => seed(bench).then(() => timeReads(bench)));
}
