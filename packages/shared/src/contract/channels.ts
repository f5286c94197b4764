// Made from the list in packages/channels by `npm run generate:api`. Do not edit.
import type { ConnectForm } from "./connect-form.ts";

/** Every channel, with the name that people know it by. The API's enums and the dashboard's labels follow from this. */
export const CHANNEL_NAMES = {
  telegram: "Telegram",
  whatsapp: "WhatsApp",
  imessage: "iMessage",
  slack: "Slack",
  discord: "Discord",
};

/** What the contract and the dashboard need of each vendor. */
export const CHANNEL_FACTS: Record<
  keyof typeof CHANNEL_NAMES,
  { tiers: string[]; enabledBy?: string; groups?: string; form?: ConnectForm }
> = {
  telegram: {
    tiers: ["anonymous", "signed_in"],
    groups: "off",
    form: {
      button: "Connect a bot",
      title: "Connect a Telegram bot",
      steps: [
        "Open [@BotFather](https://t.me/BotFather) in Telegram.",
        "Send `/newbot`, and give the bot a name and a username.",
        "Paste the token from its answer here.",
      ],
      reconnectSteps: [
        "Open [@BotFather](https://t.me/BotFather) in Telegram.",
        "Send `/token` and choose @{username}.",
        "Paste the token from its answer here.",
      ],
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
    },
  },
  whatsapp: {
    tiers: [],
    enabledBy: "WHATSAPP_ENABLED",
    form: {
      button: "Connect a number",
      title: "Connect a WhatsApp number",
      steps: [
        "In [Meta's console](https://developers.facebook.com/apps), make an app with the WhatsApp product and add a number.",
        "Make a system user's token with the permissions `whatsapp_business_messaging` and `whatsapp_business_management`.",
        "Fill in the form. You then get a webhook address to give to Meta.",
      ],
      reconnectSteps: [
        "In [Meta's console](https://developers.facebook.com/apps), open the app that has this number.",
        "Make a system user's token with the permissions `whatsapp_business_messaging` and `whatsapp_business_management`.",
        "Fill in the form. You then get a webhook address to give to Meta.",
      ],
      needsHttps:
        "Meta calls only public HTTPS addresses, and this server's is {base_url}. The number will receive nothing until the operator changes `BASE_URL`.",
      fields: [
        { name: "phone_number_id", label: "Phone number ID", hint: "Meta's id for it, not the phone number." },
        {
          name: "business_account_id",
          label: "Business account ID",
          hint: "Of the WhatsApp account that holds the number.",
        },
        { name: "access_token", label: "Access token", hint: "Stored encrypted.", secret: true },
        { name: "app_secret", label: "App secret", hint: "In the Meta app's basic settings.", secret: true },
      ],
      footnote: "Meta charges for messages, and its terms restrict general-purpose AI assistants. Read both first.",
      webhook: {
        title: "Give Meta the webhook",
        connected: "The number is connected. It receives messages once Meta has this webhook.",
        urlStep: "Under the Meta app's webhooks, enter this callback URL:",
        subscriptions: [
          "messages",
          "message_template_status_update",
          "phone_number_quality_update",
          "account_update",
          "user_preferences",
        ],
        again: "To see these again, reconnect the number.",
      },
    },
  },
  imessage: { tiers: ["signed_in"], groups: "off" },
  slack: {
    tiers: [],
    groups: "addressed",
    form: {
      button: "Connect Slack",
      title: "Connect a Slack app",
      steps: [
        "At [Slack's site](https://api.slack.com/apps), make an app from [this manifest]({base_url}/docs/slack).",
        "Under Basic Information, make an app-level token with the scope `connections:write`.",
        "Install the app, and copy the Bot User OAuth Token from OAuth & Permissions.",
      ],
      reconnectSteps: [
        "Open the app at [Slack's site](https://api.slack.com/apps).",
        "Under Basic Information, make an app-level token with the scope `connections:write`.",
        "Install the app, and copy the Bot User OAuth Token from OAuth & Permissions.",
      ],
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
  discord: {
    tiers: [],
    groups: "addressed",
    form: {
      button: "Connect Discord",
      title: "Connect a Discord bot",
      steps: [
        "In [Discord's developer portal](https://discord.com/developers/applications), make an application.",
        "On its Bot page, turn on the Message Content intent, and reset and copy the token.",
        "[Invite the bot]({base_url}/docs/discord) to your server.",
      ],
      reconnectSteps: [
        "Open the application in [Discord's developer portal](https://discord.com/developers/applications).",
        "On its Bot page, turn on the Message Content intent, and reset and copy the token.",
      ],
      fields: [{ name: "bot_token", label: "Bot token", hint: "Stored encrypted.", secret: true }],
    },
  },
};
