import type { DeclaredSettings } from "@switchboard/shared/config/config";
import { httpRoot } from "@switchboard/shared/config/fields";
import { validate } from "@switchboard/shared/contract/validate";
import * as v from "valibot";
import { apiRootFor, type Vendor, valuesOf } from "../vendor.ts";
import { refusal } from "./identify.ts";
import { createSlack } from "./slack.ts";

const ROOTS = { real: "https://slack.com/api", simulated: "/slack/api" };

const SETTINGS = {
  SLACK_API_ROOT: {
    schema: v.optional(httpRoot(ROOTS.real)),
    compared: (root) => root ?? ROOTS.real,
    prefer: "majority",
  },
} satisfies DeclaredSettings;

const token = (prefix: string, what: string) =>
  v.pipe(
    v.string(),
    v.trim(),
    v.regex(new RegExp(`^${prefix}-[\\w-]{1,300}$`), `must be ${what}, which begins with ${prefix}-`),
  );

const App = v.strictObject({
  channel: v.literal("slack"),
  bot_token: token("xoxb", "the Bot User OAuth Token"),
  app_token: token("xapp", "an app-level token"),
});

const TOKEN_STEPS = [
  "Under Basic Information, make an app-level token with the scope `connections:write`.",
  "Install the app, and copy the Bot User OAuth Token from OAuth & Permissions.",
];

export const slack: Vendor = {
  label: "Slack",
  settings: SETTINGS,
  create: (settings) => createSlack(apiRootFor(settings, valuesOf(SETTINGS, settings).SLACK_API_ROOT, ROOTS)),
  senderNoun: "a Slack app",
  tiers: [],
  groups: "addressed",
  sendsPerSecond: 5,
  chatRate: () => ({ everyMs: 1000, burst: 3 }),
  advice: () => ({
    secret: "a token",
    restore: "Connect it again with `POST /v1/senders`.",
    reach: "Check the network and SLACK_API_ROOT.",
  }),
  connecting: {
    body: App,
    credentials(body) {
      const { bot_token, app_token } = validate(App, body);
      return JSON.stringify({ bot_token, app_token });
    },
    refused: refusal,
    form: {
      button: "Connect Slack",
      title: "Connect a Slack app",
      steps: [
        "At [Slack's site](https://api.slack.com/apps), make an app from [this manifest]({base_url}/docs/slack).",
        ...TOKEN_STEPS,
      ],
      reconnectSteps: ["Open the app at [Slack's site](https://api.slack.com/apps).", ...TOKEN_STEPS],
      fields: [
        { name: "bot_token", label: "Bot token", hint: "Stored encrypted.", placeholder: "xoxb-…", secret: true },
        {
          name: "app_token",
          label: "App token",
          hint: "Stop any other program that uses it.",
          placeholder: "xapp-…",
          secret: true,
        },
      ],
    },
  },
};
