import { setTimeout as sleep } from "node:timers/promises";
import { cpuSince } from "../support/cpu.ts";
import { serveJson } from "../support/http.ts";
import { scaled } from "../support/runs.ts";
import { startTelegram } from "../support/telegram.ts";
import type { Contender } from "./contenders.ts";

type Kind = "echoes" | "sends";

const BOTS = 4;
const STALL_MS = 20_000;
export const CONNECTIONS = 100;
/** A multiple of the bots and of the connections, so that each person keeps to one of each. */
export const PEOPLE = scaled(2000, CONNECTIONS);

/** Numbers messages, gives them to the people in turn, and notes how each reaches Telegram. */
function createTally() {
  const startedAt: number[] = [];
  const latencies: number[] = [];
  const highest = new Map<number, number>();
  const counts = { arrived: 0, disordered: 0, wrong: 0 };
  const personOf = (number: number) => 1 + (number % PEOPLE);
  return {
    latencies,
    counts,
    begin(number: number) {
      startedAt[number] = performance.now();
      return { bot: number % BOTS, person: personOf(number), text: String(number) };
    },
    arrive(person: number, text: string) {
      const number = Number(text);
      const started = startedAt[number];
      if (started === undefined || person !== personOf(number) || number in latencies) return void counts.wrong++;
      counts.arrived++;
      latencies[number] = performance.now() - started;
      if (number < (highest.get(person) ?? 0)) counts.disordered++;
      else highest.set(person, number);
    },
  };
}

async function until(count: () => number, wanted: number, what: string): Promise<void> {
  for (let seen = 0, since = performance.now(); count() < wanted; await sleep(5)) {
    if (count() > seen) [seen, since] = [count(), performance.now()];
    if (performance.now() - since > STALL_MS) throw new Error(`${wanted - seen} ${what} never came`);
  }
}

/** A contender, newly started, with four bots and, for echoes, an agent that answers a message with its own text. */
async function startTrial(contender: Contender, kind: Kind) {
  const { begin, arrive, counts, latencies } = createTally();
  let afterArrival = (_number: number) => {};
  const telegram = await startTelegram((person, text) => {
    arrive(Number(person), text);
    afterArrival(Number(text));
  });
  const agent = await serveJson<{ type?: string; data: { message: { content: { text: string } } } }>(
    (_, { type = "message.received", data }, answer) =>
      answer(type === "message.received" ? { reply: data.message.content.text } : {}),
  );
  function write(number: number) {
    const { bot, person, text } = begin(number);
    telegram.write(bot + 1, person, text);
  }
  const running = await contender.start({
    telegramUrl: telegram.url,
    botTokens: Array.from({ length: BOTS }, (_, place) => `${place + 1}:bench`),
    agentUrl: kind === "echoes" ? agent.url : undefined,
  });
  const allArrived = (total: number) => until(() => counts.arrived, total, `${kind} of ${contender.name}`);

  return {
    running,
    latencies,
    begin,
    allPolled: () => until(telegram.polledBots, BOTS, `polls of ${contender.name}`),
    /** Everyone writes first, as Telegram requires, so that no send starts a conversation. */
    async openConversations() {
      await until(telegram.polledBots, BOTS, "polls");
      for (let place = 0; place < PEOPLE; place++) telegram.write(1 + (place % BOTS), 1 + place, "Hello");
      await until(telegram.confirmedUpdates, PEOPLE, "confirmations");
    },
    /** The person whose turn it is writes. */
    write,
    /** Everyone writes, and writes again when answered, until `count` messages are written. */
    converse(first: number, count: number) {
      afterArrival = (number) => void (number + PEOPLE < first + count && write(number + PEOPLE));
      for (let place = 0; place < PEOPLE; place++) write(first + place);
    },
    /** Times `load` until Telegram has `messages` more. Only Switchboard promises order, so only it fails on that. */
    async measure(messages: number, load: () => void | Promise<void>) {
      const before = { ...counts };
      const cpu = running.pids && cpuSince(running.pids);
      const started = performance.now();
      await load();
      await allArrived(before.arrived + messages);
      const rate = messages / ((performance.now() - started) / 1000);
      if (counts.wrong > 0) throw new Error(`${counts.wrong} ${kind} of ${contender.name} were doubled or went astray`);
      if (contender.promisesOrder && counts.disordered > 0) {
        throw new Error(`${counts.disordered} ${kind} were out of order`);
      }
      return { messages, rate, disordered: counts.disordered - before.disordered, cpuMs: cpu?.() ?? {} };
    },
    async stop() {
      await running.stop();
      telegram.close();
      agent.close();
    },
  };
}

type Trial = Awaited<ReturnType<typeof startTrial>>;
export type Measurement = Awaited<ReturnType<Trial["measure"]>>;

export async function withTrial<T>(contender: Contender, kind: Kind, work: (trial: Trial) => Promise<T>): Promise<T> {
  const trial = await startTrial(contender, kind);
  try {
    if (kind === "echoes") await trial.allPolled();
    return await work(trial);
  } finally {
    await trial.stop();
  }
}
