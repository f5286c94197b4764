import { listReactions, request } from "./api.js";

const TAPBACKS = ["❤️", "👍", "👎", "😂", "‼️", "❓"];
const COMMON_EMOJI = ["👍", "❤️", "😂", "😮", "😢", "🙏", "🎉", "🔥"];
const PHONE = String.raw`\+(?:[ \(\)\.\-]*\d){7,15}`;

const TEAM = {
  offers: ["edit", "unsend", "thread"],
  captioned: ["photo", "video", "document"],
  attachments: ["media", "document", "voice", "audio"],
  gif: "photo",
  reactions: async () => COMMON_EMOJI,
};

/** How the channels differ on the page. `offers` is what a person can do there; `describe` reads a listed sender. */
export const CHANNELS = {
  telegram: {
    title: "Telegram",
    noun: "bot",
    newId: Number,
    offers: ["block", "edit", "album"],
    captioned: ["photo", "video", "animation", "document", "voice", "audio"],
    attachments: ["media", "document", "voice", "audio", "sticker", "video_note", "location", "contact"],
    gif: "animation",
    reactions: listReactions,
    describe: ({ username, name }) => ({ key: username, name, label: `@${username}`, page: `/${username}` }),
  },
  imessage: {
    title: "iMessage",
    noun: "line",
    address: { label: "Phone number with its +, or email", pattern: String.raw`\s*(?:${PHONE}|\S+@\S+)\s*` },
    offers: ["edit", "unsend", "read", "typing"],
    captioned: ["photo", "video", "document"],
    attachments: ["media", "document", "voice", "audio"],
    gif: "photo",
    reactions: async () => TAPBACKS,
    describe: ({ id, handle }) => ({ key: `line:${id}`, name: handle, label: handle, page: `/?line=${id}` }),
  },
  whatsapp: {
    title: "WhatsApp",
    noun: "number",
    address: { label: "Phone number with its +, or user id", pattern: String.raw`\s*(?:${PHONE}|[A-Z]{2}\.\w+)\s*` },
    offers: ["read"],
    captioned: ["photo", "video", "document"],
    attachments: ["media", "document", "voice", "audio", "sticker", "location", "contact"],
    gif: "document",
    reactions: async () => COMMON_EMOJI,
    describe: ({ id, phone }) => ({ key: `number:${id}`, name: phone, label: phone, page: `/?number=${id}` }),
  },
  slack: {
    ...TEAM,
    title: "Slack",
    noun: "workspace",
    newId: (digits) => `U${digits}`,
    describe: ({ id, name }) => ({ key: `workspace:${id}`, name, label: name, page: `/?workspace=${id}` }),
  },
  discord: {
    ...TEAM,
    title: "Discord",
    noun: "server",
    newId: String,
    describe: ({ id, name }) => ({ key: `server:${id}`, name, label: name, page: `/?server=${id}` }),
  },
};

/** The channel of the chat that is shown. */
export const shownChannel = () => CHANNELS[document.documentElement.dataset.channel];
export const offers = (action) => shownChannel().offers.includes(action);

function asSender(channel, listed) {
  const { noun, describe } = CHANNELS[channel];
  return { ...listed, ...describe(listed), channel, root: noun === "bot" ? "" : `/${noun}s/${listed.id}` };
}

/** Every bot, line and number, the sandbox bot first. */
export async function listSenders() {
  const lists = Object.entries(CHANNELS).map(async ([channel, { noun }]) =>
    (await request(`/${noun}s`)).data.map((listed) => asSender(channel, listed)),
  );
  return (await Promise.all(lists)).flat();
}

export async function createSender(channel) {
  return asSender(channel, await request(`/${CHANNELS[channel].noun}s`, { method: "POST", body: "{}" }));
}
