import { storableText } from "@switchboard/shared/contract/text";
import type { Row } from "./rows.ts";

/** The first of each is what a person's tapback is reported as. */
const EMOJI = new Map([
  ["love", ["❤️", "♥️", "🩷"]],
  ["like", ["👍"]],
  ["dislike", ["👎"]],
  ["laugh", ["😂", "🤣", "😆"]],
  ["emphasize", ["‼️", "❗", "❕"]],
  ["question", ["❓", "❔"]],
]);

const bare = (emoji: string) => emoji.replace(/\uFE0F|\p{Emoji_Modifier}/gu, "").trim();

export const isTapbackName = (name: string) => EMOJI.has(name);

export function tapbackFor(emoji: string): string | undefined {
  return [...EMOJI].find(([, all]) => all.map(bare).includes(bare(emoji)))?.[0];
}

/** What a row adds or removes, if it is a tapback. */
export function readTapback({ associatedMessageType, text }: Row): { emoji?: string; removes: boolean } | undefined {
  const type = String(associatedMessageType ?? "");
  const named = EMOJI.get(type.replace(/^-/, ""));
  if (named) return { emoji: named[0], removes: type.startsWith("-") };
  if (!/^[23]00[67]$/.test(type)) return undefined;
  const removes = type.startsWith("3");
  if (type.endsWith("7")) return { emoji: "[sticker]", removes };
  // Any other emoji is only in a sentence in the person's language, beside a quotation that may hold emoji too.
  const sentence = storableText(text ?? "").replace(/[“„«「"].*[”“»」"]/su, "");
  for (const { segment } of new Intl.Segmenter().segment(sentence.slice(0, 200))) {
    if (/\p{Extended_Pictographic}|\p{Regional_Indicator}|\u20E3/u.test(segment)) return { emoji: segment, removes };
  }
  return { emoji: removes ? undefined : "[emoji]", removes };
}
