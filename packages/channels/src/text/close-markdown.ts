import remend, { isWithinCodeBlock } from "remend";

/** Mending is quadratic on some lines, so a longer one is shown as it is. */
const MAX_LINE = 1200;
/** Marks that have just been begun, and could still become a fence, a rule, a list or a heading. */
const ONLY_MARKS = /^[\s`~*_=#>-]*$/;

/** Finishes what half-written markdown has left open, so that a draft shows styles rather than their marks. */
export function closeMarkdown(source: string): string {
  const start = source.lastIndexOf("\n") + 1;
  const [before, line] = [source.slice(0, start), source.slice(start)];
  if (ONLY_MARKS.test(line)) return before;
  // The parser closes an open fence by itself.
  if (line.length > MAX_LINE || /^\s*(```|~~~)/.test(line) || isWithinCodeBlock(source, start)) return source;
  const worded = line.replace(/\s[*_~`]{1,3}$/, "");
  const closed = remend(worded, { linkMode: "text-only", katex: false, htmlTags: false });
  // A draft must not give away what the message will hide.
  return before + closed.replace(/((?:^|\s)\|\|[^|\s](?:[^|]*[^|\s])?)\s*\|?$/, "$1||");
}
