import { randomUUID } from "node:crypto";
import { Redis } from "ioredis";
import postgres from "postgres";
import { serveJson } from "./http.ts";
import { startService } from "./service.ts";
import { startTelegram } from "./telegram.ts";
import { untilNoneMissing } from "./until.ts";

const BOTS = 4;
const PEOPLE = 2000;
const ASIDE = PEOPLE + 1;

export type Echoing = Awaited<ReturnType<typeof startEchoing>>;

/** Runs `work` on a service whose webhook echoes what people write to four bots, with a connection to its database. */
export async function withEchoing<T>(work: (bench: Echoing) => Promise<T>, settings = {}): Promise<T> {
  const bench = await startEchoing(settings);
  try {
    await bench.connect();
    return await work(bench);
  } finally {
    await bench.stop();
  }
}

async function startEchoing(settings: Record<string, string>) {
  const lastEchoed = new Map<number, number>();
  let [written, echoed, disordered] = [0, 0, 0];
  const telegram = await startTelegram((person, text) => {
    if (person === ASIDE) return;
    if (Number.parseInt(text, 10) !== (lastEchoed.get(person) ?? person - 1 - PEOPLE) + PEOPLE) disordered++;
    lastEchoed.set(person, Number.parseInt(text, 10));
    echoed++;
  });
  const agent = await serveJson<{ data: { message: { content: { text: string } } } }>((_, event, answer) =>
    answer({ reply: event.data.message.content.text }),
  );
  const service = await startService({ TELEGRAM_API_ROOT: telegram.url, ...settings });
  const sql = postgres(service.databaseUrl, { max: 2, onnotice: () => {} });
  const redis = new Redis(service.redisUrl);

  return {
    service,
    sql,
    redis,
    async connect() {
      await service.call("/v1/webhook_endpoints", { url: agent.url, events: ["message.received"] });
      for (let bot = 1; bot <= BOTS; bot++)
        await service.call("/v1/senders", { channel: "telegram", bot_token: `${bot}:bench` });
      await untilNoneMissing("polls", () => BOTS - telegram.polledBots());
    },
    /** The next `count` people in turn write their message's number, and then any `words`. */
    write(count: number, words = () => "") {
      for (const end = written + count; written < end; written++)
        telegram.write(1 + (written % BOTS), 1 + (written % PEOPLE), `${written} ${words()}`.trim());
    },
    /** One more person writes, whose messages are not counted. Gives a way to send to them over HTTP. */
    async openAside() {
      telegram.write(1, ASIDE, "Hello");
      const { data } = (await service.call("/v1/events?wait=10")) as { data: [{ conversation: { id: string } }] };
      const path = `/v1/conversations/${data[0].conversation.id}/messages`;
      return () => service.call(path, { content: "Aside" }, service.key, { "idempotency-key": randomUUID() });
    },
    async allEchoed() {
      await untilNoneMissing("echoes", () => written - echoed);
      if (disordered > 0) throw new Error(`${disordered} echoes were doubled or out of order`);
    },
    /** An echo's outcome is stored a moment after Telegram has it. */
    async allStored() {
      for (const end = performance.now() + 20_000; performance.now() < end; await sql`select pg_sleep(0.02)`) {
        if ((await sql`select from lanes union all select from lane_tails limit 1`).length === 0) return;
      }
      throw new Error("The lanes did not empty");
    },
    async stop() {
      redis.disconnect();
      await sql.end();
      await service.stop();
      telegram.close();
      agent.close();
    },
  };
}
