import { applyEdits, type Edit } from "../text/edits.ts";
import { isWebAddress, spellOutLinks } from "../text/links.ts";
import { markUp, shieldMarks } from "../text/marks.ts";
import type { RichText } from "../text/rich-text.ts";
import { spellOutSpoilers } from "../text/spoilers.ts";

const MAX_LINK = 1000;
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

/** Every mention and broadcast in Slack's markup begins with `<`, so escaped text can ping nobody. */
const escapeText = (text: string) => text.replace(/[&<>]/g, (sign) => ENTITIES[sign] ?? sign);

/** Leaves only the styles and links that Slack has. */
export function prepare(rich: RichText): RichText {
  return shieldMarks(
    spellOutSpoilers(
      spellOutLinks(rich, ({ url, mention }) => Boolean(mention) || (isWebAddress(url) && url.length <= MAX_LINK)),
    ),
  );
}

/** A prepared text in Slack's own markup. */
export function render(rich: RichText): string {
  const edits: Edit[] = [];
  let copied = 0;
  function escapeUpTo(end: number) {
    for (const { 0: sign, index } of rich.text.slice(copied, end).matchAll(/[&<>]/g)) {
      edits.push({ start: copied + index, end: copied + index + 1, text: escapeText(sign) });
    }
  }
  for (const span of rich.spans) {
    if (span.type !== "link") continue;
    const { start, end, url, mention } = span;
    escapeUpTo(start);
    const label = escapeText(rich.text.slice(start, end).replaceAll("\n", " "));
    edits.push({ start, end, text: mention ? `<@${mention}>` : `<${escapeText(url)}|${label}>` });
    copied = end;
  }
  escapeUpTo(rich.text.length);
  return markUp(applyEdits(rich, edits));
}
