import type { TurnObject } from "@switchboard/client";
import { startService } from "../support/service.ts";
import { startTelegram } from "../support/telegram.ts";
import { untilNoneMissing } from "../support/until.ts";

const BOTS = 4;

/** The default of `merge_window_ms`. */
export const WINDOW_MS = 1000;

export type Turns = Awaited<ReturnType<typeof connect>>;

/** Runs `work` on a new service with four bots, whose app has no webhook and has never claimed. */
export async function withTurns<T>(work: (bench: Turns) => Promise<T>): Promise<T> {
  const telegram = await startTelegram(() => {});
  const service = await startService({ TELEGRAM_API_ROOT: telegram.url });
  try {
    return await work(await connect(service, telegram));
  } finally {
    await service.stop();
    telegram.close();
  }
}

async function connect(
  service: Awaited<ReturnType<typeof startService>>,
  telegram: Awaited<ReturnType<typeof startTelegram>>,
) {
  for (let bot = 1; bot <= BOTS; bot++)
    await service.call("/v1/senders", { channel: "telegram", bot_token: `${bot}:bench` });
  await untilNoneMissing("polls", () => BOTS - telegram.polledBots());
  /** The person who wrote each message. Its text is its index here. */
  const writers: number[] = [];
  const claimed = new Set<number>();

  return {
    service,
    /** Gives the message's number. People are numbered from 0. */
    write(person: number): number {
      telegram.write(1 + (person % BOTS), 1 + person, String(writers.length));
      return writers.push(person) - 1;
    },
    allStored: () => untilNoneMissing("messages", () => writers.length - telegram.confirmedUpdates()),
    async claim(terms: object, signal?: AbortSignal): Promise<TurnObject[]> {
      const response = await fetch(`${service.url}/v1/turns/claim`, {
        method: "POST",
        headers: { authorization: `Bearer ${service.key}` },
        body: JSON.stringify(terms),
        signal,
      });
      if (!response.ok) throw new Error(`A claim was refused: ${await response.text()}`);
      return ((await response.json()) as { data: TurnObject[] }).data;
    },
    /** Nobody here writes twice before an answer, so a turn must have one message, which no other turn had. */
    messageOf({ id, text }: TurnObject) {
      const number = Number(text);
      const person = writers[number];
      if (person === undefined || claimed.has(number)) throw new Error(`${id} has the wrong messages: ${text}`);
      claimed.add(number);
      return { number, person };
    },
  };
}

/** Keeps `count` loops running while `work` does. Each is to end when its signal fires; any other failure is thrown. */
export async function withLoops<T>(
  count: number,
  loop: (signal: AbortSignal, index: number) => Promise<never>,
  work: () => Promise<T>,
): Promise<T> {
  const stops = Array.from({ length: count }, () => new AbortController());
  try {
    return await Promise.race([...stops.map(({ signal }, index) => loop(signal, index)), work()]);
  } finally {
    for (const stop of stops) stop.abort();
  }
}
