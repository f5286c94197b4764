import { spellOutLinks } from "../text/links.ts";
import { markUp } from "../text/marks.ts";
import type { RichText } from "../text/rich-text.ts";
import { splitRendered } from "../text/split.ts";
import { spellOutSpoilers } from "../text/spoilers.ts";

/** Cuts a text into pieces that have at most `max` UTF-16 units once `markUp` has added its markers. None is blank. */
export function splitToFit(rich: RichText, max: number): RichText[] {
  // WhatsApp has no labelled links and no spoilers.
  return splitRendered(spellOutSpoilers(spellOutLinks(rich, () => false)), max, markUp);
}
