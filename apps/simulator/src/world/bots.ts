import { randomBytes, randomInt } from "node:crypto";
import type { Bot } from "./model.ts";
import { randomUpdateId } from "./updates.ts";
import type { World } from "./world.ts";

const SANDBOX = { username: "switchboard_sandbox_bot", name: "Switchboard Sandbox" };

/** The id is random, so that a cursor stored for the bot of a wiped simulator never applies to a new one. */
export function createBot(world: World, profile: { username?: string; name?: string } = {}): Bot {
  let id: number;
  do id = randomInt(7_000_000_000, 9_000_000_000);
  while (world.bots.has(id));
  const username = profile.username ?? `switchboard_${id}_bot`;
  world.commit({
    type: "bot",
    bot: {
      id,
      username,
      name: profile.name ?? username,
      token: newToken(id),
      allowedUpdates: [],
      webhookUrl: "",
      nextUpdateId: randomUpdateId(),
      pending: [],
    },
  });
  return world.bots.get(id) as Bot;
}

/** The first bot, made on first use. */
export function sandboxBot(world: World): Bot {
  return world.bots.values().next().value ?? createBot(world, SANDBOX);
}

export function revokeToken(world: World, bot: Bot): void {
  world.commit({ type: "settings", botId: bot.id, settings: { token: newToken(bot.id) } });
}

/** By id, by token (a revoked one too), or by username with or without its "@". */
export function findBot(world: World, reference: string): Bot | undefined {
  if (/^\d+(:|$)/.test(reference)) return world.bots.get(Number.parseInt(reference, 10));
  const username = reference.replace(/^@/, "").toLowerCase();
  return [...world.bots.values()].find((bot) => bot.username.toLowerCase() === username);
}

function newToken(botId: number): string {
  return `${botId}:AA${randomBytes(25).toString("base64url").slice(0, 33)}`;
}
