import { spellOutLinks } from "../text/links.ts";
import type { RichText, Span } from "../text/rich-text.ts";
import { splitText } from "../text/split.ts";

/** From the outermost to the innermost. */
const MARKERS = { bold: "*", italic: "_", strikethrough: "~", code: "`" };
const NESTING = Object.values(MARKERS);
const FENCE = "```";
const WORD_END = /[\p{L}\p{N}]\p{M}*$/u;
const WORD_START = /^[\p{L}\p{N}]/u;

interface Wrap {
  start: number;
  end: number;
  marker: string;
}

/** Cuts a text into pieces that have at most `max` UTF-16 units once `markUp` has added its markers. None is blank. */
export function splitToFit(rich: RichText, max: number): RichText[] {
  // WhatsApp has no labelled links.
  const spelled = spellOutLinks(rich, () => false);
  for (let room = max; ; ) {
    const pieces = splitText(spelled, { maxLength: room, unit: "utf16" });
    const shorter = pieces.flatMap((piece) => {
      const { length } = markUp(piece);
      return length > max ? Math.floor((0.98 * piece.text.length * max) / length) : [];
    });
    if (shorter.length === 0) return pieces;
    room = Math.min(...shorter);
  }
}

/** A text in WhatsApp's own notation. A style that it would show as stray markers is left out. */
export function markUp({ text, spans }: RichText): string {
  if (spans.length === 0) return text;
  const wraps = spans
    .flatMap((span) => wrapsOf(text, span))
    .sort((a, b) => a.start - b.start || b.end - a.end || NESTING.indexOf(a.marker) - NESTING.indexOf(b.marker));
  const opening = new Map(quotedLines(text, spans).map((start) => [start, "> "]));
  const closing = new Map<number, string>();
  for (const { start, end, marker } of wraps) {
    opening.set(start, (opening.get(start) ?? "") + marker);
    closing.set(end, marker + (closing.get(end) ?? ""));
  }

  let marked = "";
  let copied = 0;
  for (const at of [...new Set([...opening.keys(), ...closing.keys()])].sort((a, b) => a - b)) {
    marked += text.slice(copied, at) + (closing.get(at) ?? "") + (opening.get(at) ?? "");
    copied = at;
  }
  return marked + text.slice(copied);
}

function wrapsOf(text: string, span: Span): Wrap[] {
  if (span.type === "link" || span.type === "quote") return [];
  if (span.type === "pre") return text.slice(span.start, span.end).includes(FENCE) ? [] : [{ ...span, marker: FENCE }];

  // A marker works within one line, with no space on its inner side and no letter on its outer.
  const marker = MARKERS[span.type];
  return linesOf(text, span).flatMap(({ start, line }) => {
    const end = start + line.length;
    const inWord =
      WORD_END.test(text.slice(Math.max(0, start - 4), start)) || WORD_START.test(text.slice(end, end + 2));
    const clashes = span.type === "code" ? line.includes(marker) : line.startsWith(marker) || line.endsWith(marker);
    return inWord || clashes ? [] : { start, end, marker };
  });
}

/** Where the lines of quotes start, apart from those of code, where a prefix would become part of it. */
function quotedLines(text: string, spans: Span[]): number[] {
  const code = spans.filter(({ type }) => type === "pre");
  return spans
    .flatMap((span) => (span.type === "quote" ? linesOf(text, span) : []))
    .filter(({ start }) => !code.some((span) => span.start <= start && start < span.end))
    .map(({ start }) => text.lastIndexOf("\n", start) + 1);
}

/** The lines within a span that are not blank, trimmed. */
function linesOf(text: string, { start, end }: Span) {
  const lines = text.slice(start, end).matchAll(/\S(?:[^\n]*\S)?/g);
  return Array.from(lines, ({ 0: line, index }) => ({ start: start + index, line }));
}
