import { applyEdits, type Edit } from "../text/edits.ts";
import type { RichText } from "../text/rich-text.ts";

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what this finds
const BECOMES_SPACE = /[\x00-\x09\x0b\x0c\x0e-\x1f]/g;
const REMOVED = /[\r\u202a-\u202e]+/g;
/** Telegram removes these too, which would join the words on either side. */
const LINE_SEPARATORS = /[\u2028\u2029]/g;

/** Makes beforehand the changes that Telegram would make, so that lengths and offsets are those that it sees. */
export function clean(rich: RichText, tabWidth: number): RichText {
  const { text: raw, spans } = widenTabsInCode(rich, tabWidth);
  const text = raw.toWellFormed().replace(BECOMES_SPACE, " ").replace(LINE_SEPARATORS, "\n");
  if (spans.length === 0) return { text: text.replace(REMOVED, ""), spans };
  const removals = Array.from(text.matchAll(REMOVED), ({ 0: run, index }) => ({
    start: index,
    end: index + run.length,
    text: "",
  }));
  return applyEdits({ text, spans }, removals);
}

function widenTabsInCode(rich: RichText, tabWidth: number): RichText {
  if (!rich.text.includes("\t")) return rich;
  const edits: Edit[] = [];
  for (const { type, start, end } of rich.spans) {
    if (type !== "pre") continue;
    const code = rich.text.slice(start, end);
    if (code.includes("\t")) edits.push({ start, end, text: code.replaceAll("\t", " ".repeat(tabWidth)) });
  }
  return applyEdits(rich, edits);
}
