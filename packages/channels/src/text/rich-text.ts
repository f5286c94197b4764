export type Style =
  | { type: "bold" | "italic" | "strikethrough" | "spoiler" | "code" | "quote" }
  | { type: "pre"; language?: string }
  /** The target as it was written, which may be nothing that a channel can open. `mention` is a group member's address. */
  | { type: "link"; url: string; mention?: string };

/** A style over `text.slice(start, end)`. */
export type Span = Style & { start: number; end: number };

/** Formatted text for any channel. Spans are in order of their start, never empty, and never overlap their own type. */
export interface RichText {
  text: string;
  spans: Span[];
}

export function plainText(text: string): RichText {
  return { text, spans: [] };
}

/** The same style over another range. Spelled out, because a spread is slow over tens of thousands of spans. */
export function spanOver(style: Style, start: number, end: number): Span {
  if (style.type === "link" && style.mention)
    return { type: "link", start, end, url: style.url, mention: style.mention };
  if (style.type === "link") return { type: "link", start, end, url: style.url };
  if (style.type === "pre" && style.language) return { type: "pre", start, end, language: style.language };
  return { type: style.type, start, end };
}

/** Nothing but white space, control characters and marks without width. */
export function isBlank(text: string): boolean {
  return !/[^\s\p{Cc}\u200b-\u200f\u202a-\u202e]/u.test(text);
}
