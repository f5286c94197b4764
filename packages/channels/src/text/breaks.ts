/** Paragraph, line, word, and the stops of scripts that put no space between words. */
const SEPARATORS = ["\n\n", "\n", " ", "。", "，"];

let graphemes: Intl.Segmenter | undefined;

/** The best place to end a part that has its first character at `start` and can reach `limit`. Always after `start`. */
export function findBreak(text: string, start: number, limit: number): number {
  const room = limit - start;
  // White space just past the limit serves too, since it is not sent.
  const reach = text.slice(start, limit + 2);
  for (const separator of SEPARATORS) {
    const kept = separator.trim().length;
    const at = reach.lastIndexOf(separator, room - kept);
    if (at <= 0) continue;
    // A stop may carry a mark of its own.
    if (kept > 0 && lastGraphemeEdge(reach, at + kept) !== at + kept) continue;
    // A short part is worth it only if that saves what follows from being cut.
    if (at >= room / 2 || endsWithin(text, start + at + separator.length, room, separator)) return start + at + kept;
  }
  return start + lastGraphemeEdge(reach, room);
}

function endsWithin(text: string, start: number, room: number, separator: string): boolean {
  return text.length - start <= room || text.slice(start, start + room + separator.length).includes(separator);
}

function lastGraphemeEdge(text: string, limit: number): number {
  if (text.charCodeAt(limit - 1) < 0x80 && text.charCodeAt(limit) < 0x80) return limit;
  graphemes ??= new Intl.Segmenter();
  // One grapheme can be longer than a whole part. The limit itself never lies within a surrogate pair.
  return graphemes.segment(text).containing(limit)?.index || limit;
}
