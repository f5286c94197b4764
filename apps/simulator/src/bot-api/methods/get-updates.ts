import type { Update } from "@grammyjs/types";
import { conflict, unauthorized } from "../../http/bot-api-errors.ts";
import type { Bot } from "../../world/model.ts";
import { forgetUpdates, pendingUpdates } from "../../world/updates.ts";
import { botTopic } from "../../world/waiters.ts";
import { rememberAllowedUpdates } from "../allowed-updates.ts";
import type { Call } from "../call.ts";

const MAX_LIMIT = 100;
const MAX_TIMEOUT_SECONDS = 50;
const MAX_OFFSET_AHEAD = 10;
const REPEAT_FORCES_WAIT_MS = 3_000;
const REPEAT_FORCES_SINGLE_MS = 500;
const CONFLICT_DELAY_MS = 3_000;

const WEBHOOK_IS_ACTIVE =
  "can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first";
const OTHER_POLLER = "terminated by other getUpdates request; make sure that only one bot instance is running";

/** What the server remembers of a bot's polls, and forgets when it restarts. */
interface Polling {
  previous?: { offset: number; atMs: number };
  newestWaiter?: Call;
  lastConflictAtMs?: number;
}

const pollingByBot = new WeakMap<Bot, Polling>();

export async function getUpdates(call: Call): Promise<Update[]> {
  const { world, bot, params } = call;
  if (bot.webhookUrl !== "") await failWithConflict(call, WEBHOOK_IS_ACTIVE);
  rememberAllowedUpdates(call);
  const offset = params.integer("offset", 0);
  const { limit, timeoutMs } = throttle(call, offset);
  confirm(call, offset);
  if (timeoutMs > 0 && !hasUpdates(call)) await waitForUpdates(call, timeoutMs);
  return pendingUpdates(world, bot, limit);
}

/** Telegram slows down a client that asks for the same offset again and again. */
function throttle({ world, bot, params }: Call, offset: number): { limit: number; timeoutMs: number } {
  const polling = pollingOf(bot);
  const now = world.now();
  const sinceSameOffsetMs =
    polling.previous?.offset === offset ? now - polling.previous.atMs : Number.POSITIVE_INFINITY;
  polling.previous = { offset, atMs: now };
  const timeoutMs = params.integer("timeout", 0, 0, MAX_TIMEOUT_SECONDS) * 1000;
  return {
    limit: sinceSameOffsetMs < REPEAT_FORCES_SINGLE_MS ? 1 : params.integer("limit", MAX_LIMIT, 1, MAX_LIMIT),
    timeoutMs: sinceSameOffsetMs < REPEAT_FORCES_WAIT_MS ? Math.max(timeoutMs, REPEAT_FORCES_WAIT_MS) : timeoutMs,
  };
}

function confirm({ world, bot }: Call, offset: number): void {
  if (offset < 0) forgetUpdates(world, bot, pendingUpdates(world, bot).at(offset)?.update_id ?? 0);
  else if (offset <= bot.nextUpdateId + MAX_OFFSET_AHEAD) forgetUpdates(world, bot, offset);
}

/** Only a poll that has to wait displaces another, so two pollers can both be given the same pending updates. */
async function waitForUpdates(call: Call, timeoutMs: number): Promise<void> {
  const { world, bot } = call;
  const { token } = bot;
  const polling = pollingOf(bot);
  polling.newestWaiter = call;
  world.waiters.wake(botTopic(bot.id));
  const isOver = () =>
    bot.token !== token || bot.webhookUrl !== "" || polling.newestWaiter !== call || hasUpdates(call);
  await world.waiters.until(botTopic(bot.id), isOver, timeoutMs, call.hangUp());
  if (bot.token !== token) throw unauthorized();
  if (bot.webhookUrl !== "") await failWithConflict(call, "terminated by setWebhook request");
  if (polling.newestWaiter !== call) await failWithConflict(call, OTHER_POLLER);
}

/** A 409 soon after another is held back, which keeps two rival pollers from spinning. */
async function failWithConflict({ world, bot, hangUp }: Call, reason: string): Promise<never> {
  const polling = pollingOf(bot);
  if (polling.lastConflictAtMs !== undefined && world.now() - polling.lastConflictAtMs < CONFLICT_DELAY_MS) {
    await world.waiters.until(botTopic(bot.id), () => false, CONFLICT_DELAY_MS, hangUp());
  } else {
    polling.lastConflictAtMs = world.now();
  }
  throw conflict(reason);
}

function hasUpdates({ world, bot }: Call): boolean {
  return pendingUpdates(world, bot, 1).length > 0;
}

function pollingOf(bot: Bot): Polling {
  const polling = pollingByBot.get(bot) ?? {};
  pollingByBot.set(bot, polling);
  return polling;
}
