import type { Abilities } from "@switchboard/shared/contract/capabilities";

export const LIMITS = {
  text_characters: 4096,
  caption_characters: 1024,
  buttons: 10,
  file_bytes: 50_000_000,
  image_bytes: 10 * 1024 * 1024,
  sticker_bytes: 512 * 1024,
  inbound_file_bytes: 20 * 1024 * 1024,
};

export const ABILITIES: Abilities = {
  content: {
    text: "native",
    media: "native",
    voice: "native",
    buttons: "native",
    reaction: "native",
    template: "unsupported",
  },
  // Bots have no read receipts.
  actions: { reply_to: true, edit: true, unsend: true, typing: true, read: false },
  limits: LIMITS,
};

/** The only emoji that a bot may react with. None has U+FE0F. */
export const REACTIONS = new Set(
  `👍 👎 ❤ 🔥 🥰 👏 😁 🤔 🤯 😱 🤬 😢 🎉 🤩 🤮 💩 🙏 👌 🕊 🤡 🥱 🥴 😍 🐳 ❤‍🔥 🌚 🌭 💯 🤣 ⚡ 🍌 🏆 💔 🤨 😐 🍓 🍾
  💋 🖕 😈 😴 😭 🤓 👻 👨‍💻 👀 🎃 🙈 😇 😨 🤝 ✍ 🤗 🫡 🎅 🎄 ☃ 💅 🤪 🗿 🆒 💘 🙉 🦄 😘 💊 🙊 😎 👾 🤷‍♂ 🤷 🤷‍♀ 😡`.split(
    /\s+/,
  ),
);
