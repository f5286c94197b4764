import type { ConnectForm } from "@switchboard/shared/contract/connect-form";

const CONSOLE = "In [Meta's console](https://developers.facebook.com/apps)";
const LATER_STEPS = [
  "Make a system user's token with the permissions `whatsapp_business_messaging` and `whatsapp_business_management`.",
  "Fill in the form. You then get a webhook address to give to Meta.",
];

export const NUMBER_FORM: ConnectForm = {
  button: "Connect a number",
  title: "Connect a WhatsApp number",
  steps: [`${CONSOLE}, make an app with the WhatsApp product and add a number.`, ...LATER_STEPS],
  reconnectSteps: [`${CONSOLE}, open the app that has this number.`, ...LATER_STEPS],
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
};
