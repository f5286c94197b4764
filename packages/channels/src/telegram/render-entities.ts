import type { MessageEntity } from "@grammyjs/types";
import { spellOutLinks } from "../text/links.ts";
import type { RichText, Span } from "../text/rich-text.ts";

const ENTITY_HEADER_BYTES = 12;
/** Fifty messages' worth. More would only multiply the messages, and the time to render them. */
const MAX_STYLES_PER_TEXT = 5_000;
/** What a reader would miss most comes first. */
const BY_IMPORTANCE: Span["type"][] = ["spoiler", "link", "pre", "strikethrough", "quote", "code", "bold", "italic"];

/** Telegram silently drops entities past the count, and refuses the message past the size. */
export const ENTITY_LIMITS = {
  max: 100,
  maxBytes: 9_400,
  bytesOf(span: Span): number {
    if (span.type === "link") return ENTITY_HEADER_BYTES + span.url.length;
    return ENTITY_HEADER_BYTES + (span.type === "pre" ? (span.language?.length ?? 0) : 0);
  },
};

export function toEntity(span: Span): MessageEntity {
  const offset = span.start;
  const length = span.end - span.start;
  if (span.type === "link" && span.mention) {
    return { type: "text_mention", offset, length, user: { id: Number(span.mention), is_bot: false, first_name: "" } };
  }
  if (span.type === "link") return { type: "text_link", offset, length, url: span.url };
  if (span.type === "pre" && span.language) return { type: "pre", offset, length, language: span.language };
  return { type: span.type === "quote" ? "blockquote" : span.type, offset, length };
}

/** Shows as text the links that one message has no room for. */
export function spellOutSurplusLinks(rich: RichText): RichText {
  const admit = createAdmission();
  return spellOutLinks(rich, admit);
}

/** Drops the formatting that one message has no room for. */
export function dropSurplusSpans({ text, spans }: RichText): RichText {
  const ranked = BY_IMPORTANCE.flatMap((type) => spans.filter((span) => span.type === type));
  const kept = new Set(ranked.filter(createAdmission()));
  return { text, spans: spans.filter((span) => kept.has(span)) };
}

/** Drops the styles past any that a real text has. Links and spoilers stay. */
export function capStyles({ text, spans }: RichText): RichText {
  let styles = 0;
  return {
    text,
    spans: spans.filter(({ type }) => type === "link" || type === "spoiler" || ++styles <= MAX_STYLES_PER_TEXT),
  };
}

function createAdmission(): (span: Span) => boolean {
  let count = 0;
  let bytes = 0;
  return (span) => {
    if (count === ENTITY_LIMITS.max) return false;
    const size = ENTITY_LIMITS.bytesOf(span);
    if (bytes + size > ENTITY_LIMITS.maxBytes) return false;
    count++;
    bytes += size;
    return true;
  };
}
