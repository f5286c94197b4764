// Made from the list in packages/channels by `npm run generate:api`. Do not edit.

/** Every channel, with the name that people know it by. The API's enums and the dashboard's labels follow from this. */
export const CHANNEL_NAMES = { telegram: "Telegram", whatsapp: "WhatsApp", imessage: "iMessage" };
