import { setTimeout as sleep } from "node:timers/promises";
import { FloodLimits } from "@switchboard/simulator/flood-limits";
import postgres from "postgres";
import { serveJson } from "../support/http.ts";
import { median, quantile } from "../support/runs.ts";
import { startService } from "../support/service.ts";
import { startTelegram } from "../support/telegram.ts";
import { untilNoneMissing } from "../support/until.ts";

const BOT = 1;
/** The people whose answers are timed are numbered from 1, and the neighbours from here. */
export const NEIGHBOUR = 1000;
const PEOPLE = 50;
const GAP_MS = 200;

export type Street = Awaited<ReturnType<typeof open>>;

/** Runs `work` on one bot with an echoing webhook, on default rates, against a Telegram that enforces its own. */
export async function withStreet(work: (street: Street) => Promise<void>): Promise<void> {
  const street = await open();
  try {
    await street.connect();
    await work(street);
  } finally {
    await street.stop();
  }
}

async function open() {
  const limits = new FloodLimits(Date.now, false);
  const awaited = new Map<string, () => void>();
  const counts = { refused: 0, toNeighbours: 0, written: 0 };

  function waitSeconds(bot: number, person: number): number {
    try {
      limits.admitMessage(bot, person);
      return 0;
    } catch (error) {
      counts.refused++;
      return (error as { retryAfterSeconds: number }).retryAfterSeconds;
    }
  }
  const telegram = await startTelegram((person, text) => {
    if (person >= NEIGHBOUR) counts.toNeighbours++;
    else awaited.get(text)?.();
  }, waitSeconds);
  const agent = await serveJson<{ data: { message: { content: { text: string } } } }>((_, { data }, answer) => {
    const { text } = data.message.content;
    answer(text === "quiet" ? {} : { reply: text === "long" ? "word ".repeat(800 * 25) : text, fallback: "auto" });
  });
  // An empty setting counts as unset.
  const defaults = { TELEGRAM_SENDS_PER_SECOND: "", KEY_REQUESTS_PER_MINUTE: "" };
  const service = await startService({ TELEGRAM_API_ROOT: telegram.url, ...defaults });
  const sql = postgres(service.databaseUrl, { max: 2, onnotice: () => {} });

  return {
    service,
    sql,
    /** The agent answers "long" with 25 parts, "quiet" with nothing, and all else with an echo. */
    write(person: number, text: string) {
      counts.written++;
      telegram.write(BOT, person, text);
    },
    allStored: () => untilNoneMissing("messages", () => counts.written - telegram.confirmedUpdates()),
    async connect() {
      await service.call("/v1/webhook_endpoints", { url: agent.url, events: ["message.received"] });
      await service.call("/v1/senders", { channel: "telegram", bot_token: `${BOT}:bench` });
      await untilNoneMissing("polls", () => 1 - telegram.polledBots());
    },

    sentToNeighbours: () => counts.toNeighbours,

    /** Five people a second write until `busy` has ended. Gives a line on how long their answers took. */
    async timeAnswers(busy: Promise<unknown>): Promise<string> {
      const before = { ...counts };
      const times: number[] = [];
      let asked = 0;
      let isOver = false;
      const ended = busy.finally(() => {
        isOver = true;
      });
      // A failure is thrown below, once the people have stopped.
      ended.catch(() => {});
      for (; !isOver; await sleep(GAP_MS)) {
        const [text, writtenAt] = [String(counts.written), performance.now()];
        awaited.set(text, () => times.push(performance.now() - writtenAt));
        this.write(1 + (asked++ % PEOPLE), text);
      }
      await ended;
      await untilNoneMissing("answers", () => asked - times.length);
      const [half, most, all] = [median(times), quantile(times, 0.95), quantile(times, 1)].map(Math.round);
      const others = `${counts.toNeighbours - before.toNeighbours} sends to neighbours, ${counts.refused - before.refused} refused with 429`;
      return `p95 ${most} ms (median ${half}, longest ${all}, of ${asked}); ${others}`;
    },
    async stop() {
      await sql.end();
      await service.stop();
      telegram.close();
      agent.close();
    },
  };
}
