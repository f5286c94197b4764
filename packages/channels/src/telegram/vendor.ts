import { botToken } from "@switchboard/shared/contract/bot-token";
import { errors } from "@switchboard/shared/contract/errors";
import { validate } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import type { Vendor } from "../vendor.ts";
import { createTelegram } from "./telegram.ts";

const Bot = v.strictObject({
  channel: v.literal("telegram"),
  bot_token: botToken("must be a bot token from @BotFather, like 123456:ABC-DEF"),
});

export const telegram: Vendor = {
  label: "Telegram",
  create: (settings) => createTelegram({ apiRoot: settings.telegramApiRoot, linkRoot: settings.telegramLinkRoot }),
  senderNoun: "a Telegram bot",
  sendsPerSecond: 30,
  chatRate: { everyMs: 1000, burst: 5 },
  connecting: {
    body: Bot,
    credentials: (body) => validate(Bot, body).bot_token,
    refused: () =>
      errors.invalid("bot_token", "was refused by Telegram", "Copy the bot's current token from @BotFather."),
  },
};
