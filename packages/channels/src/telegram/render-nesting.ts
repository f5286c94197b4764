import { type RichText, type Span, spanOver } from "../text/rich-text.ts";

/** Spans that are in order and do not overlap. */
type Layer = Span[];

/**
 * Rearranges spans so that Telegram has nothing to repair: no code within a link, no style over code, and no two
 * that partly overlap. Its own repairs add entities, which could push others past the limit.
 */
export function nest({ text, spans }: RichText): RichText {
  if (spans.length < 2) return { text, spans };
  const layer = (...types: Span["type"][]) => spans.filter((span) => types.includes(span.type));
  const links = layer("link");
  // Code would show through a spoiler.
  const code = without(without(layer("code", "pre"), links), layer("spoiler"));
  const layers = [layer("quote"), links];
  for (const type of ["spoiler", "bold", "italic", "strikethrough"] as const) {
    layers.push(layers.reduce(cutWhereCrossing, without(mergeTouching(layer(type)), code)));
  }
  return { text, spans: ([] as Span[]).concat(...layers, code).sort((a, b) => a.start - b.start || b.end - a.end) };
}

function mergeTouching(layer: Layer): Layer {
  const merged: Layer = [];
  for (const span of layer) {
    const last = merged.at(-1);
    if (last?.end === span.start) merged[merged.length - 1] = spanOver(last, last.start, span.end);
    else merged.push(span);
  }
  return merged;
}

function without(layer: Layer, holes: Layer): Layer {
  return divide(layer, holes, (span, start, hole, pieces) => {
    if (hole.start > start) pieces.push(spanOver(span, start, hole.start));
    return hole.end;
  });
}

function cutWhereCrossing(layer: Layer, others: Layer): Layer {
  return divide(layer, others, (span, start, other, pieces) => {
    const crossesStart = other.start < start && other.end < span.end;
    const crossesEnd = other.start > start && other.end > span.end;
    if (!crossesStart && !crossesEnd) return start;
    const edge = crossesStart ? other.end : other.start;
    pieces.push(spanOver(span, start, edge));
    return edge;
  });
}

/** Calls `cut` for every overlap, in one pass over both layers. It adds any piece, and says where the rest starts. */
function divide(
  layer: Layer,
  others: Layer,
  cut: (span: Span, start: number, other: Span, pieces: Layer) => number,
): Layer {
  if (others.length === 0) return layer;
  const pieces: Layer = [];
  let first = 0;
  for (const span of layer) {
    while ((others[first]?.end ?? Infinity) <= span.start) first++;
    let start = span.start;
    for (let index = first, other = others[index]; other && other.start < span.end; other = others[++index]) {
      start = cut(span, start, other, pieces);
    }
    if (start < span.end) pieces.push(start === span.start ? span : spanOver(span, start, span.end));
  }
  return pieces;
}
