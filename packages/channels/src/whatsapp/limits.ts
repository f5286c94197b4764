import type { Abilities } from "@switchboard/shared/contract/capabilities";

const MB = 1024 * 1024;

/** Meta does not say what it counts as a character, so these are UTF-16 units, the strictest reading. */
export const LIMITS = {
  text_characters: 4096,
  caption_characters: 1024,
  buttons_text_characters: 1024,
  buttons: 10,
  reply_buttons: 3,
  button_label_characters: 20,
  list_label_characters: 24,
  file_bytes: 100 * MB,
  image_bytes: 5 * MB,
  video_bytes: 16 * MB,
  audio_bytes: 16 * MB,
  sticker_bytes: 100 * 1024,
  inbound_file_bytes: 100 * MB,
};

export const ABILITIES: Abilities = {
  content: {
    text: "native",
    media: "native",
    voice: "native",
    buttons: "native",
    reaction: "native",
    template: "native",
  },
  actions: { reply_to: true, edit: false, unsend: false, typing: true, read: true },
  limits: LIMITS,
};
