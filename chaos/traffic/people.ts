import { setTimeout as sleep } from "node:timers/promises";
import type { History, Route, TurnHistory } from "../history.ts";
import type { Random } from "../random.ts";
import { BOTS, type Telegram, TURNS_BOT } from "./telegram.ts";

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

const TALKERS = 20;
/** Above the number of anyone who writes for an echo. */
const FIRST_TALKER = 1001;

/** When one person writes: in bursts, of which every third comes while the last is likely still being answered. */
function timesOfTalker(random: Random, durationMs: number): number[] {
  const times: number[] = [];
  for (let at = random.between(0, 3000); at < durationMs; ) {
    for (let burst = random.between(1, 3); burst > 0; burst--) {
      times.push(at);
      at += random.between(0, 150);
    }
    at += random.chance(1 / 3) ? random.between(300, 1500) : random.between(2000, 8000);
  }
  return times;
}

/** The people whom the replicas answer. They write about ten messages a second between them. */
export async function talk({ written }: TurnHistory, telegram: Telegram, random: Random, durationMs: number) {
  const script = Array.from({ length: TALKERS }, (_, index) => FIRST_TALKER + index)
    .flatMap((person) => timesOfTalker(random, durationMs).map((atMs) => ({ person, atMs })))
    .sort((a, b) => a.atMs - b.atMs);
  const started = Date.now();
  for (const { person, atMs } of script) {
    await sleep(Math.max(started + atMs - Date.now(), 0));
    const message: TurnHistory["written"][number] = { person, at: Date.now() };
    telegram.write(TURNS_BOT, person, `${written.push(message) - 1}`, () => {
      message.confirmedAt = Date.now();
    });
  }
}
