import { findBreak } from "./breaks.ts";
import { isBlank, type RichText, type Span, spanOver } from "./rich-text.ts";

/** What one message of a channel can hold. */
export interface TextLimits {
  maxLength: number;
  unit: "codePoint" | "utf16";
  spans?: { max: number; maxBytes: number; bytesOf(span: Span): number };
  /** Put before a part that begins with indented code, where the channel would trim it. Without one it is trimmed. */
  indentGuard?: string;
}

/** Cuts a text into parts within the limits, each trimmed and with its share of the formatting. None is blank. */
export function splitText(rich: RichText, limits: TextLimits): RichText[] {
  const text = rich.text.trimEnd();
  const upcoming = createSpanCursor(rich.spans);
  const parts: RichText[] = [];

  for (let first = skipSpace(text, 0); first < text.length; ) {
    const open = upcoming.advanceTo(first);
    const indent = limits.indentGuard ? codeIndentBefore(text, first, open, limits.maxLength / 2) : 0;
    const guard = indent > 0 ? (limits.indentGuard ?? "") : "";
    const byLength = advance(text, first, limits.maxLength - guard.length - indent, limits.unit);
    const { spans, limit } = upcoming.takeWithin(byLength, limits.spans);
    const end = limit === text.length ? limit : findBreak(text, first, limit);

    const body = text.slice(first - indent, end).trimEnd();
    if (!isBlank(body))
      parts.push({ text: guard + body, spans: clip(spans, first - indent, body.length, guard.length) });
    first = skipSpace(text, end);
  }
  return parts;
}

/** Walks the spans once, however many parts there are. */
function createSpanCursor(all: Span[]) {
  let open: Span[] = [];
  let next = 0;
  return {
    /** The spans over the character at `offset`. */
    advanceTo(offset: number): Span[] {
      open = open.filter((span) => span.end > offset);
      for (let span = all[next]; span && span.start <= offset; span = all[++next]) {
        if (span.end > offset) open.push(span);
      }
      return open;
    },

    /** The spans from here to `end`, or to the earlier `limit` at which one more would be too many. */
    takeWithin(end: number, allowed: TextLimits["spans"]): { spans: Span[]; limit: number } {
      const spans = [...open];
      let bytes = open.reduce((sum, span) => sum + (allowed?.bytesOf(span) ?? 0), 0);
      for (let index = next, span = all[index]; span && span.start < end; span = all[++index]) {
        bytes += allowed?.bytesOf(span) ?? 0;
        if (allowed && (spans.length >= allowed.max || bytes > allowed.maxBytes)) return { spans, limit: span.start };
        spans.push(span);
      }
      return { spans, limit: end };
    },
  };
}

function skipSpace(text: string, from: number): number {
  const nonSpace = /\S/g;
  nonSpace.lastIndex = from;
  return nonSpace.exec(text)?.index ?? text.length;
}

function codeIndentBefore(text: string, first: number, open: Span[], maxIndent: number): number {
  const code = open.find((span) => span.type === "pre");
  if (!code) return 0;
  let start = first;
  while (start > code.start && (text[start - 1] === " " || text[start - 1] === "\t")) start--;
  const beginsLine = start === code.start || text[start - 1] === "\n";
  return beginsLine && first - start < maxIndent ? first - start : 0;
}

/** The offset `length` units on: at least one character, and never within a surrogate pair. */
function advance(text: string, start: number, length: number, unit: TextLimits["unit"]): number {
  if (text.length - start <= length) return text.length;
  let end = start;
  for (let used = 0; end < text.length; ) {
    const width = (text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1;
    used += unit === "utf16" ? width : 1;
    if (used > length && end > start) break;
    end += width;
  }
  return end;
}

function clip(spans: Span[], from: number, length: number, shift: number): Span[] {
  const clipped: Span[] = [];
  for (const span of spans) {
    const start = Math.max(span.start - from, 0);
    const end = Math.min(span.end - from, length);
    if (start < end) clipped.push(spanOver(span, start + shift, end + shift));
  }
  return clipped.sort((a, b) => a.start - b.start);
}

/** Cuts a text into pieces that have at most `max` UTF-16 units once they are rendered. One character must always fit. */
export function splitRendered(rich: RichText, max: number, render: (piece: RichText) => string): RichText[] {
  for (let room = max; ; ) {
    const pieces = splitText(rich, { maxLength: room, unit: "utf16" });
    const shorter = pieces.flatMap((piece) => {
      const { length } = render(piece);
      return length > max ? Math.floor((0.98 * piece.text.length * max) / length) : [];
    });
    if (shorter.length === 0 || room <= 1) return pieces;
    room = Math.max(1, Math.min(...shorter));
  }
}
