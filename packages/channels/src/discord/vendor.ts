import type { DeclaredSettings } from "@switchboard/shared/config/config";
import { httpRoot } from "@switchboard/shared/config/fields";
import { errors } from "@switchboard/shared/contract/errors";
import { validate } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import { apiRootFor, type Vendor, valuesOf } from "../vendor.ts";
import { createDiscord } from "./discord.ts";

const ROOTS = { real: "https://discord.com/api", simulated: "/discord/api" };

const SETTINGS = {
  DISCORD_API_ROOT: {
    schema: v.optional(httpRoot(ROOTS.real)),
    compared: (root) => root ?? ROOTS.real,
    prefer: "majority",
  },
} satisfies DeclaredSettings;

const Bot = v.strictObject({
  channel: v.literal("discord"),
  // People paste it with the "Bot" of its header.
  bot_token: v.pipe(
    v.string(),
    v.transform((text) => text.trim().replace(/^bot\s+/i, "")),
    v.regex(/^[\w.-]{1,300}$/, "must be the token from the Bot page of Discord's developer portal"),
  ),
});

const REFUSALS: Record<string, [problem: string, hint: string]> = {
  intent_missing: [
    "is of a bot that lacks the Message Content intent (MESSAGE_CONTENT)",
    "Turn it on under Bot, Privileged Gateway Intents, in the developer portal.",
  ],
  interactions_diverted: [
    "is of an app whose button taps go to another program",
    "Clear its Interactions Endpoint URL in the developer portal.",
  ],
};

const PORTAL = "[Discord's developer portal](https://discord.com/developers/applications)";
const TOKEN_STEP = "On its Bot page, turn on the Message Content intent, and reset and copy the token.";

export const discord: Vendor = {
  label: "Discord",
  settings: SETTINGS,
  create: (settings) => createDiscord(apiRootFor(settings, valuesOf(SETTINGS, settings).DISCORD_API_ROOT, ROOTS)),
  senderNoun: "a Discord bot",
  tiers: [],
  groups: "addressed",
  // Of the 50 requests that a bot may make each second, some are for typing and history.
  sendsPerSecond: 35,
  chatRate: () => ({ everyMs: 1250, burst: 3 }),
  advice: () => ({
    secret: "a token",
    restore: "Connect it again with `POST /v1/senders`.",
    reach: "Check the network and DISCORD_API_ROOT.",
  }),
  connecting: {
    body: Bot,
    credentials: (body) => validate(Bot, body).bot_token,
    refused: (reason = "") =>
      errors.invalid(
        "bot_token",
        ...(REFUSALS[reason] ?? ["was refused by Discord", "Reset it on the Bot page of the developer portal."]),
      ),
    form: {
      button: "Connect Discord",
      title: "Connect a Discord bot",
      steps: [
        `In ${PORTAL}, make an application.`,
        TOKEN_STEP,
        "[Invite the bot]({base_url}/docs/discord) to your server.",
      ],
      reconnectSteps: [`Open the application in ${PORTAL}.`, TOKEN_STEP],
      fields: [{ name: "bot_token", label: "Bot token", hint: "Stored encrypted.", secret: true }],
    },
  },
};
