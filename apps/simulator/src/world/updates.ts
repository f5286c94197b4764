import { randomInt } from "node:crypto";
import type { Update } from "@grammyjs/types";
import type { Change } from "./changes.ts";
import type { Bot, PendingUpdate } from "./model.ts";
import type { World } from "./world.ts";

const RETENTION_MS = 24 * 3_600_000;
export const TAP_RETENTION_MS = 150_000;
const QUIET_WEEK_MS = 7 * RETENTION_MS;
const OPT_IN_TYPES = ["chat_member", "message_reaction", "message_reaction_count"];

export type UpdateBody = Omit<Update, "update_id">;

export function randomUpdateId(): number {
  return randomInt(100_000_000, 1_000_000_000);
}

/** The changes that queue these updates. Those the bot did not ask for are lost here, for good. */
export function queueUpdates(world: World, bot: Bot, bodies: UpdateBody[]): Change[] {
  const wanted = bodies.filter((body) => Object.keys(body).every((type) => isAllowed(bot, type)));
  return queueUnfiltered(world, bot, wanted);
}

export function queueUnfiltered(world: World, bot: Bot, bodies: UpdateBody[]): Change[] {
  const createdAtMs = world.now();
  const wasQuiet = createdAtMs - (bot.lastUpdateAtMs ?? createdAtMs) >= QUIET_WEEK_MS;
  const firstId = wasQuiet ? randomUpdateId() : bot.nextUpdateId;
  return bodies.map((body, index) => ({
    type: "update",
    botId: bot.id,
    pending: { update: { update_id: firstId + index, ...body }, createdAtMs },
  }));
}

/** The unconfirmed updates that have not expired, oldest first. */
export function pendingUpdates(world: World, bot: Bot, limit = Number.POSITIVE_INFINITY): Update[] {
  const updates: Update[] = [];
  const now = world.now();
  for (const pending of bot.pending) {
    if (updates.length === limit) break;
    if (!hasExpired(pending, now)) updates.push(pending.update);
  }
  return updates;
}

export function forgetUpdates(world: World, bot: Bot, belowUpdateId: number): void {
  const oldest = bot.pending[0];
  if (oldest && oldest.update.update_id < belowUpdateId) world.commit({ type: "forget", botId: bot.id, belowUpdateId });
}

function hasExpired(pending: PendingUpdate, now: number): boolean {
  return now - pending.createdAtMs > (pending.update.callback_query ? TAP_RETENTION_MS : RETENTION_MS);
}

function isAllowed(bot: Bot, type: string): boolean {
  return bot.allowedUpdates.length === 0 ? !OPT_IN_TYPES.includes(type) : bot.allowedUpdates.includes(type);
}
