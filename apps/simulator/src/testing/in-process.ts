import { onTestFinished, vi } from "vitest";
import type { Method } from "../bot-api/call.ts";
import { Params } from "../bot-api/params.ts";
import { sandboxBot } from "../world/bots.ts";
import { meetPerson, setBlocked, writeToBot } from "../world/people.ts";
import { World } from "../world/world.ts";

export const USER_ID = 7;

/** A bot and a person under fake timers. With no sockets in between, a poll is waiting as soon as it is called. */
export function createScene() {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const world = new World(() => Date.now());
  const bot = sandboxBot(world);
  const person = meetPerson(world, USER_ID, { name: "Ada" });
  return {
    world,
    bot,
    call: async (method: Method, params = {}, signal = new AbortController().signal) =>
      method({ world, bot, params: new Params(Object.entries(params)), hangUp: () => signal }),
    say: (...texts: string[]) => texts.map((text) => writeToBot(world, bot, person, { text })),
    block: (blocked: boolean) => setBlocked(world, bot, person, blocked),
  };
}
