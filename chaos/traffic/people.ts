import { setTimeout as sleep } from "node:timers/promises";
import type { History, Route } from "../history.ts";
import type { Random } from "../random.ts";
import type { Telegram } from "./telegram.ts";

export const BOTS = 6;

const RARER_ROUTES: Route[] = ["keyed", "unkeyed", "held", "scheduled"];
const routeOf = (person: number) => RARER_ROUTES[person % 10] ?? "reply";

/** Writes at a steady rate whatever becomes of the service, in bursts, so that there is an order to get wrong. */
export async function writeMessages(
  { written }: History,
  telegram: Telegram,
  random: Random,
  { messages, durationMs }: { messages: number; durationMs: number },
): Promise<void> {
  const people = Math.min(Math.max(Math.round(messages / 40), 20), 500);
  const started = Date.now();
  while (written.length < messages) {
    const dueIn = started + (written.length / messages) * durationMs - Date.now();
    if (dueIn > 0) await sleep(dueIn);
    const person = random.between(1, people);
    for (let burst = random.between(1, 3); burst > 0 && written.length < messages; burst--) {
      const number = written.push({ person, route: routeOf(person) }) - 1;
      telegram.write(1 + (person % BOTS), person, `${number}`);
    }
  }
}
