import type { RichText, Span } from "./rich-text.ts";

// The notation that WhatsApp and Slack share: `*bold*`, `_italic_`, `~struck~`, backticks and `> `.

/** From the outermost to the innermost. */
const MARKERS = { bold: "*", italic: "_", strikethrough: "~", code: "`" };
const NESTING = Object.values(MARKERS);
const FENCE = "```";
const WORD_END = /[\p{L}\p{N}]\p{M}*$/u;
const OPENING = /(?<![\p{L}\p{N}])([*_~])(?!\1|$)/gu;
const CLOSING = /(?<=\S)[*_~](?![\p{L}\p{N}])/gu;
const WORD_START = /^[\p{L}\p{N}]/u;

interface Wrap {
  start: number;
  end: number;
  marker: string;
}

/**
 * The notation has no escapes, and would take the marks of `__init__` or `$a^*$ or $b^*$` for its own. So a word that could
 * open or close one of its styles is shown as code.
 */
export function shieldMarks({ text, spans }: RichText): RichText {
  // For each character, a bit for each of our own markers that will stand around it.
  const styles = new Uint8Array(text.length);
  for (const { type, start, end } of spans) {
    const bit = type === "pre" ? bitOf("`") : type in MARKERS ? bitOf(MARKERS[type as keyof typeof MARKERS]) : 0;
    for (let at = start; bit && at < end; at++) styles[at] = (styles[at] ?? 0) | bit;
  }
  const shields: Span[] = [];
  for (const { start, line } of linesOf(text, { start: 0, end: text.length })) {
    if (!/[*_~]/.test(line)) continue;
    const inLine = styles.subarray(start, start + line.length).reduce((all, bits) => all | bits);
    const lastClosing = new Map(Array.from(line.matchAll(CLOSING), ({ 0: mark, index }) => [mark, index]));
    for (const { 0: word, index } of line.matchAll(/\S+/g)) {
      const span = { type: "code", start: start + index, end: start + index + word.length } as const;
      const own = styles[span.start] ?? 0;
      const isEven = styles.subarray(span.start, span.end).every((bits) => bits === own);
      if (!isEven || own & bitOf("`") || word.includes("://")) continue;
      const opens = [...word.matchAll(OPENING)].some(
        ({ 0: mark, index: at }) => inLine & bitOf(mark) || index + at + 1 < (lastClosing.get(mark) ?? 0),
      );
      if (opens || [...word.matchAll(CLOSING)].some(([mark]) => own & bitOf(mark))) shields.push(span);
    }
  }
  return { text, spans: [...spans, ...shields].sort((a, b) => a.start - b.start) };
}

const bitOf = (marker: string) => 1 << NESTING.indexOf(marker);

/** A text in this notation. A style that it would show as stray markers is left out. */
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
  if (span.type === "link" || span.type === "quote" || span.type === "spoiler") return [];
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
export function quotedLines(text: string, spans: Span[]): number[] {
  const code = spans.filter(({ type }) => type === "pre");
  return spans
    .flatMap((span) => (span.type === "quote" ? linesOf(text, span) : []))
    .filter(({ start }) => !code.some((span) => span.start <= start && start < span.end))
    .map(({ start }) => text.lastIndexOf("\n", start) + 1);
}

/** The lines within a span that are not blank, trimmed. */
export function linesOf(text: string, { start, end }: Pick<Span, "start" | "end">) {
  const lines = text.slice(start, end).matchAll(/\S(?:[^\n]*\S)?/g);
  return Array.from(lines, ({ 0: line, index }) => ({ start: start + index, line }));
}
