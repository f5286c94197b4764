import * as v from "valibot";

/** A Telegram bot token, also as people paste it: with spaces around it or the "bot" of its URL. */
export function botToken(message: string) {
  return v.pipe(
    v.string(),
    v.transform((text) => text.replace(/\s+/g, "").replace(/^bot/i, "")),
    v.regex(/^\d{1,16}:[\w-]{1,200}$/, message),
  );
}
