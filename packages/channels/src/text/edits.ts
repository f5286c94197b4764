import { type RichText, type Span, spanOver } from "./rich-text.ts";

/** Puts `text` in the place of the range, which may be empty. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

/**
 * Applies edits that are in order and do not overlap, and moves the spans along.
 * What is inserted at the end of a span stays outside it, unless the span is a quote.
 */
export function applyEdits(rich: RichText, edits: Edit[]): RichText {
  if (edits.length === 0) return rich;
  const moved = new Int32Array(rich.text.length + 1);
  const inserted = new Int32Array(rich.text.length + 1);
  let text = "";
  let copied = 0;
  const copyUpTo = (end: number) => {
    for (let at = copied; at <= end; at++) moved[at] = text.length + at - copied;
    text += rich.text.slice(copied, end);
  };
  for (const edit of edits) {
    copyUpTo(edit.start);
    if (edit.start === edit.end) inserted[edit.start] = edit.text.length;
    for (let at = edit.start + 1; at < edit.end; at++) moved[at] = text.length;
    text += edit.text;
    copied = edit.end;
  }
  copyUpTo(rich.text.length);

  const spans: Span[] = [];
  for (const span of rich.spans) {
    const start = moved[span.start] ?? 0;
    const end = (moved[span.end] ?? 0) - (span.type === "quote" ? 0 : (inserted[span.end] ?? 0));
    if (start < end) spans.push(spanOver(span, start, end));
  }
  return { text, spans };
}
