import { type Echoing, withEchoing } from "./support/echoing.ts";
import { interleave, median, scaled, spread } from "./support/runs.ts";
import { forgetAfter, seedEvents, seedMessages } from "./support/seed.ts";

const READS = 60;

/** Every list that traffic fills, plain, from the middle, and filtered for what is common and for what is not there. */
async function listsOf({ service, sql }: Echoing): Promise<Record<string, string>> {
  const [{ conversation, contact, event, delivery }] = await sql<[Record<string, string>]>`
    select id as conversation, contact_id as contact,
      (select id from events order by id offset (select count(*) / 2 from events) limit 1) as event,
      (select id from webhook_deliveries order by id offset (select count(*) / 2 from webhook_deliveries) limit 1) as delivery
    from conversations limit 1`;
  const unused = { url: "http://127.0.0.1:9", events: ["message.failed"] };
  const endpoint = ((await service.call("/v1/webhook_endpoints", unused)) as { id: string }).id;
  return {
    events: "/v1/events",
    "events, after": `/v1/events?after=${event}`,
    "events, from the end": "/v1/events?from=end",
    "events of a common type": "/v1/events?type=message.received",
    "events of rare types": "/v1/events?type=message.failed&type=reaction.added",
    "events of a conversation": `/v1/events?conversation=${conversation}`,
    "rare events of a conversation": `/v1/events?conversation=${conversation}&type=message.failed`,
    messages: `/v1/conversations/${conversation}/messages`,
    "scheduled messages": "/v1/messages?scheduled=true",
    deliveries: "/v1/webhook_deliveries",
    "deliveries, after": `/v1/webhook_deliveries?after=${delivery}`,
    "deliveries that failed": "/v1/webhook_deliveries?status=failed",
    "deliveries that wait": "/v1/webhook_deliveries?status=pending",
    "deliveries of an event": `/v1/webhook_deliveries?event=${event}`,
    "deliveries of an unused endpoint": `/v1/webhook_deliveries?webhook_endpoint=${endpoint}`,
    conversations: "/v1/conversations",
    "conversations of a contact": `/v1/conversations?contact=${contact}`,
    contacts: "/v1/contacts",
  };
}

async function echo(bench: Echoing, count: number): Promise<number> {
  const started = performance.now();
  bench.write(count);
  await bench.allEchoed();
  const rate = count / ((performance.now() - started) / 1000);
  await bench.allStored();
  return rate;
}

async function fill(bench: Echoing, size: number) {
  // Enough for V8 to compile the path.
  await echo(bench, scaled(10_000));
  const [stored] = await bench.sql<[{ events: number; messages: number }]>`
    select (select count(*) from events)::int as events, (select count(*) from messages)::int as messages`;
  await seedEvents(bench.sql, size - stored.events);
  await seedMessages(bench.sql, size - stored.messages);
  // As autovacuum and the checkpointer would have, over the time that so much takes to gather.
  await bench.sql`vacuum analyze`;
  await bench.sql`checkpoint`;
  return { bench, size, lists: await listsOf(bench) };
}

/** Two services, with 100,000 and 1,000,000 stored events and as many messages, are measured in turn. */
export async function stored(): Promise<void> {
  await withEchoing((first) =>
    withEchoing(async (second) => {
      const both = [await fill(first, scaled(100_000)), await fill(second, scaled(1_000_000))];
      const print = (name: string, [small = [], large = []]: number[][], digits: number) => {
        const columns = [small, large].map((runs) => spread(runs, digits).padEnd(24)).join("");
        console.log(`  ${name.padEnd(38)}${columns}${(median(large) / median(small)).toFixed(2)}×`);
      };
      console.log(`  ${"stored".padEnd(38)}${both.map(({ size }) => String(size).padEnd(24)).join("")}`);

      for (const name of Object.keys(both[0]?.lists ?? {})) {
        const runs = await interleave([name], async () => {
          const times = both.map((): number[] => []);
          for (let read = 0; read < READS; read++) {
            for (const [place, { bench, lists }] of both.entries()) {
              const started = performance.now();
              await bench.service.call(lists[name] ?? "");
              times[place]?.push(performance.now() - started);
            }
          }
          return times.map(median);
        });
        const medians = runs.get(name) ?? [];
        print(
          `${name}, ms`,
          both.map((_, place) => medians.map((run) => run[place] ?? Number.NaN)),
          2,
        );
      }

      const rates = await interleave(both, async ({ bench }) => {
        const [{ last }] = await bench.sql<[{ last: string }]>`select max(id) as last from events`;
        const rate = await echo(bench, scaled(10_000));
        await forgetAfter(bench.sql, last);
        return rate;
      });
      print("echoes a second", [...rates.values()], 0);
    }),
  );
}
