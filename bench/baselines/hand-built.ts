// The stack that users would build: grammY with its runner, a Postgres row per message, and two BullMQ queues.
// Its intake and its two workers are a process each, so that it can use every core, as Switchboard's roles can.
import { run } from "@grammyjs/runner";
import { Queue, Worker } from "bullmq";
import { Api, Bot } from "grammy";
import { Redis } from "ioredis";
import postgres from "postgres";
import { agentClient, type Message, serveSends } from "./edges.ts";
import { runProcess, type StackSettings } from "./process.ts";

type QueueName = "agent" | "telegram";
type Stored = Message & { id: string };

const CONCURRENCY = 100;
const JOB_OPTIONS = { attempts: 5, backoff: { type: "exponential", delay: 1000 }, removeOnComplete: true };

await runProcess<StackSettings>(async ({ telegramUrl, botTokens, agentUrl, port, databaseUrl, redisUrl }) => {
  const sql = postgres(databaseUrl, { max: 10 });
  const connection = new Redis(redisUrl, { maxRetriesPerRequest: null });
  const client = { apiRoot: telegramUrl };

  /** Stores a message once per key and queues it. A repeat queues it again, in case a crash came between the two. */
  function producer(name: QueueName) {
    const queue = new Queue<Stored>(name, { connection, defaultJobOptions: JOB_OPTIONS });
    return async (message: Message, key: string) => {
      const [row] = await sql<[{ id: string; sent_id: string | null }]>`
        insert into messages (key, inbound, bot, chat, text)
        values (${key}, ${name === "agent"}, ${message.bot}, ${message.chat}, ${message.text})
        on conflict (key) do update set key = excluded.key
        returning id, sent_id`;
      if (!row.sent_id) await queue.add(name, { ...message, id: row.id }, { jobId: `message-${row.id}` });
      return { id: row.id };
    };
  }

  async function consume(name: QueueName, handle: (message: Stored) => Promise<unknown>) {
    const worker = new Worker<Stored>(name, async (job) => void (await handle(job.data)), {
      connection,
      concurrency: CONCURRENCY,
    });
    await worker.on("failed", (_job, error) => console.error(error)).waitUntilReady();
  }

  const part = process.argv[2];
  if (part === "telegram-worker") {
    const apis = botTokens.map((token) => new Api(token, client));
    await consume("telegram", async ({ id, bot, chat, text }) => {
      const api = apis[bot];
      if (!api) throw new Error(`There is no bot ${bot}`);
      const sent = await api.sendMessage(chat, text);
      await sql`update messages set sent_id = ${sent.message_id} where id = ${id}`;
    });
  } else if (!agentUrl) {
    await serveSends(port, producer("telegram"));
  } else if (part === "agent-worker") {
    const ask = agentClient(agentUrl);
    const toTelegram = producer("telegram");
    await consume("agent", async ({ id, bot, chat, text }) =>
      toTelegram({ bot, chat, text: await ask(text) }, `reply-${id}`),
    );
  } else {
    const toAgent = producer("agent");
    botTokens.forEach((token, place) => {
      const bot = new Bot(token, { client });
      bot.on("message:text", ({ chat, message, update }) =>
        toAgent({ bot: place, chat: chat.id, text: message.text }, `update-${place}-${update.update_id}`),
      );
      run(bot);
    });
  }
});
