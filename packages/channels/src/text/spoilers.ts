import { applyEdits } from "./edits.ts";
import type { RichText } from "./rich-text.ts";

/** For a channel that cannot hide words: puts the bars back, which at least warn the reader. */
export function spellOutSpoilers({ text, spans }: RichText): RichText {
  const edges = spans.flatMap(({ type, start, end }) => (type === "spoiler" ? [start, end] : []));
  // Two that touch become one.
  const edits = edges
    .filter((at, index) => at !== edges[index - 1] && at !== edges[index + 1])
    .map((at) => ({ start: at, end: at, text: "||" }));
  return applyEdits({ text, spans: spans.filter(({ type }) => type !== "spoiler") }, edits);
}
