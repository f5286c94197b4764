import type { ConnectForm } from "@switchboard/shared/contract/connect-form";
import { errors } from "@switchboard/shared/contract/errors";
import { validate } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import type { Vendor } from "../vendor.ts";
import { isGroupId } from "./ids.ts";
import { botToken, TELEGRAM_SETTINGS, telegramSettings } from "./settings.ts";
import { createTelegram } from "./telegram.ts";

const Bot = v.strictObject({
  channel: v.literal("telegram"),
  bot_token: botToken("must be a bot token from @BotFather, like 123456:ABC-DEF"),
});

const ADVICE = { secret: "a token", reach: "Check the network and TELEGRAM_API_ROOT." };

const OPEN_BOTFATHER = "Open [@BotFather](https://t.me/BotFather) in Telegram.";
const PASTE = "Paste the token from its answer here.";
const FORM: ConnectForm = {
  button: "Connect a bot",
  title: "Connect a Telegram bot",
  steps: [OPEN_BOTFATHER, "Send `/newbot`, and give the bot a name and a username.", PASTE],
  reconnectSteps: [OPEN_BOTFATHER, "Send `/token` and choose @{username}.", PASTE],
  simulated: {
    note: "Telegram is simulated here, so a real bot's token is refused. For real bots, the operator sets `TELEGRAM_SANDBOX_TOKEN` and starts the service again.",
    steps: [
      "Open [the simulator]({simulator_url}).",
      "Choose New sender, then Telegram bot.",
      "Paste the value of `bot_token` here.",
    ],
  },
  fields: [
    {
      name: "bot_token",
      label: "Bot token",
      hint: "Stored encrypted. Stop any other program that uses this bot.",
      placeholder: "123456:ABC-DEF…",
    },
  ],
};

export const telegram: Vendor = {
  label: "Telegram",
  settings: TELEGRAM_SETTINGS,
  create(settings) {
    const { TELEGRAM_API_ROOT: apiRoot, TELEGRAM_LINK_ROOT: linkRoot } = telegramSettings(settings);
    return createTelegram({ apiRoot, linkRoot });
  },
  tiers: ["anonymous", "signed_in"],
  sandbox: {
    setting: "TELEGRAM_SANDBOX_TOKEN",
    advice: { ...ADVICE, restore: "Copy its current token from @BotFather into TELEGRAM_SANDBOX_TOKEN." },
  },
  simulated: ({ url, sandboxBot }) => ({
    TELEGRAM_SANDBOX_TOKEN: sandboxBot?.token,
    TELEGRAM_API_ROOT: url,
    TELEGRAM_LINK_ROOT: url,
  }),
  advice: ({ app_id }) => ({
    ...ADVICE,
    restore: app_id ? "Connect it again with `POST /v1/senders`." : "Restart a poller with a valid token.",
  }),
  senderNoun: "a Telegram bot",
  sendsPerSecond: 30,
  // A group takes 20 a minute, its burst included.
  chatRate: (recipient) => ({ everyMs: isGroupId(recipient) ? 4000 : 1000, burst: 5 }),
  groups: "off",
  connecting: {
    body: Bot,
    form: FORM,
    credentials: (body) => validate(Bot, body).bot_token,
    refused: () =>
      errors.invalid("bot_token", "was refused by Telegram", "Copy the bot's current token from @BotFather."),
  },
};
