import type { DeclaredSettings, Settings } from "@switchboard/shared/config/config";
import { httpRoot } from "@switchboard/shared/config/fields";
import * as v from "valibot";
import { valuesOf } from "../vendor.ts";

const API_ROOT = "https://api.telegram.org";

/** A Telegram bot token, also as people paste it: with spaces around it or the "bot" of its URL. */
export function botToken(message: string) {
  return v.pipe(
    v.string(),
    v.transform((text) => text.replace(/\s+/g, "").replace(/^bot/i, "")),
    v.regex(/^\d{1,16}:[\w-]{1,200}$/, message),
  );
}

export const TELEGRAM_SETTINGS = {
  TELEGRAM_SANDBOX_TOKEN: {
    schema: v.optional(botToken("a bot token from @BotFather, like 123456:ABC-DEF")),
    // The part before the colon is the bot's public id.
    compared: (token) => (token as string | undefined)?.split(":")[0],
  },
  TELEGRAM_API_ROOT: {
    schema: v.optional(httpRoot(API_ROOT)),
    compared: (root) => root ?? API_ROOT,
    prefer: "majority",
  },
  TELEGRAM_LINK_ROOT: { schema: v.optional(httpRoot("https://t.me"), "https://t.me") },
} satisfies DeclaredSettings;

export const telegramSettings = (settings: Settings) => valuesOf(TELEGRAM_SETTINGS, settings);

/** `up` starts the simulator unless it is told of a real bot or another Bot API. */
export function needsSimulator(settings: Settings): boolean {
  const { TELEGRAM_SANDBOX_TOKEN, TELEGRAM_API_ROOT } = telegramSettings(settings);
  return !TELEGRAM_SANDBOX_TOKEN && !TELEGRAM_API_ROOT;
}

/** The simulator's chat page, if chats are opened there. */
export function chatPageOf(settings: Settings): string | undefined {
  const { TELEGRAM_LINK_ROOT, TELEGRAM_API_ROOT } = telegramSettings(settings);
  return TELEGRAM_LINK_ROOT === TELEGRAM_API_ROOT ? TELEGRAM_LINK_ROOT : undefined;
}
