import type { MessageEntity } from "@grammyjs/types";

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what this finds
const BECOMES_SPACE = /[\x00-\x09\x0b\x0c\x0e-\x1f]/g;
const REMOVED = /[\r\u2028-\u202e]/g;

/** Rewrites a text as Telegram does before storing it, and moves the entities along. Those left empty are dropped. */
export function cleanText(raw: string, entities: MessageEntity[] = []): { text: string; entities: MessageEntity[] } {
  const cleaned = raw.replace(BECOMES_SPACE, " ").replace(REMOVED, "");
  const text = cleaned.trim();
  if (entities.length === 0) return { text, entities };

  const trimmedAtStart = cleaned.length - cleaned.trimStart().length;
  const removedAt = Array.from(raw.matchAll(REMOVED), (match) => match.index);
  const move = (offset: number) => {
    const removedBefore = removedAt.findLastIndex((index) => index < offset) + 1;
    return Math.min(text.length, Math.max(0, offset - removedBefore - trimmedAtStart));
  };
  const moved = entities.map((entity) => {
    const offset = move(entity.offset);
    return { ...entity, offset, length: move(entity.offset + entity.length) - offset };
  });
  return { text, entities: moved.filter((entity) => entity.length > 0) };
}
