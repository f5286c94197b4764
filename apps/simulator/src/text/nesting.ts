import type { MessageEntity } from "@grammyjs/types";

const STYLES = ["bold", "italic", "underline", "strikethrough", "spoiler"];

const isStyle = ({ type }: MessageEntity) => STYLES.includes(type);
const isQuote = ({ type }: MessageEntity) => type === "blockquote" || type === "expandable_blockquote";
const isCode = ({ type }: MessageEntity) => type === "code" || type === "pre";
const endOf = ({ offset, length }: MessageEntity) => offset + length;
const covers = (outer: MessageEntity, inner: MessageEntity) =>
  outer.offset <= inner.offset && endOf(inner) <= endOf(outer);
const crosses = (a: MessageEntity, b: MessageEntity) => a.offset < endOf(b) && b.offset < endOf(a) && !covers(a, b);

/** Telegram refuses no overlap: it silently drops or splits entities until they nest. The result is outermost first. */
export function repairNesting(entities: MessageEntity[]): MessageEntity[] {
  const sorted = entities.toSorted(outermostFirst);
  const quotes = dropOverlapping(sorted.filter(isQuote));
  // Code and links cannot be split, so the one that starts first or reaches further wins.
  const solids = dropOverlapping(sorted.filter((entity) => !isQuote(entity) && !isStyle(entity))).filter(
    (solid) => !quotes.some((quote) => crosses(quote, solid)),
  );
  const repaired = [...quotes, ...solids];
  const code = solids.filter(isCode);
  for (const type of STYLES) {
    const pieces = mergeTouching(sorted.filter((entity) => entity.type === type))
      .flatMap((style) => splitAtEdges(style, code))
      .flatMap((style) =>
        splitAtEdges(
          style,
          repaired.filter((other) => crosses(other, style) && !covers(style, other)),
        ),
      )
      .filter((piece) => !code.some((each) => covers(each, piece)));
    repaired.push(...pieces);
  }
  return repaired.sort(outermostFirst);
}

function outermostFirst(a: MessageEntity, b: MessageEntity): number {
  return a.offset - b.offset || b.length - a.length || rankInSameRange(a) - rankInSameRange(b);
}

function rankInSameRange(entity: MessageEntity): number {
  if (isQuote(entity)) return 0;
  if (isCode(entity)) return 1;
  return isStyle(entity) ? 3 : 2;
}

function dropOverlapping(sorted: MessageEntity[]): MessageEntity[] {
  const kept: MessageEntity[] = [];
  for (const entity of sorted) {
    const last = kept.at(-1);
    if (!last || entity.offset >= endOf(last)) kept.push(entity);
  }
  return kept;
}

function mergeTouching(sorted: MessageEntity[]): MessageEntity[] {
  const merged: MessageEntity[] = [];
  for (const entity of sorted) {
    const last = merged.at(-1);
    if (last && entity.offset <= endOf(last)) last.length = Math.max(last.length, endOf(entity) - last.offset);
    else merged.push({ ...entity });
  }
  return merged;
}

function splitAtEdges(style: MessageEntity, others: MessageEntity[]): MessageEntity[] {
  const edges = others.flatMap((other) => [other.offset, endOf(other)]);
  const inside = edges.filter((edge) => edge > style.offset && edge < endOf(style));
  const starts = [...new Set([style.offset, ...inside])].sort((a, b) => a - b);
  return starts.map((offset, index) => ({ ...style, offset, length: (starts[index + 1] ?? endOf(style)) - offset }));
}
