import type { MessageEntity } from "@grammyjs/types";
import { isBlank, type RichText } from "../text/rich-text.ts";
import { splitText, type TextLimits } from "../text/split.ts";
import { clean } from "./render-clean.ts";
import { capStyles, dropSurplusSpans, ENTITY_LIMITS, spellOutSurplusLinks, toEntity } from "./render-entities.ts";
import { isOpenableUrl, keepOpenableLinks } from "./render-links.ts";
import { nest } from "./render-nesting.ts";

export { isOpenableUrl };

export interface TextPiece {
  text: string;
  entities?: MessageEntity[];
}

const TAB_WIDTH = 4;
/** Telegram trims the start of a message, even within code, but not past a zero-width space. */
const INDENT_GUARD = "\u200b";

/**
 * The messages that show a text, each of which Telegram accepts and leaves as it is.
 * One if the text has at most `maxCharacters` code points, and none if it has nothing visible.
 */
export function renderText(rich: RichText, maxCharacters: number, onStylesDropped = () => {}): TextPiece[] {
  if (rich.spans.length === 0 && rich.text.length <= maxCharacters) {
    const text = clean(rich, TAB_WIDTH).text.trim();
    return isBlank(text) ? [] : [{ text }];
  }
  const limits: TextLimits = {
    maxLength: maxCharacters,
    unit: "codePoint",
    spans: ENTITY_LIMITS,
    indentGuard: INDENT_GUARD,
  };
  const capped = capStyles(rich);
  if (capped.spans.length < rich.spans.length) onStylesDropped();
  const readable = keepOpenableLinks(capped);
  const parts =
    squeezeIntoOne(readable, limits, onStylesDropped) ?? splitText(nest(clean(readable, TAB_WIDTH)), limits);
  return parts.map(({ text, spans }) => (spans.length === 0 ? { text } : { text, entities: spans.map(toEntity) }));
}

/** A text that is short enough stays one message, at the cost of surplus formatting and then of wide indentation. */
function squeezeIntoOne(rich: RichText, limits: TextLimits, onStylesDropped: () => void): RichText[] | undefined {
  // A code point is at most two units long.
  if (rich.text.trim().length > 2 * limits.maxLength) return;
  const linked = spellOutSurplusLinks(rich);
  const attempts = [
    { tabWidth: TAB_WIDTH, indentGuard: INDENT_GUARD },
    { tabWidth: 1, indentGuard: INDENT_GUARD },
    { tabWidth: 1, indentGuard: "" },
  ];
  for (const { tabWidth, indentGuard } of attempts) {
    const styled = nest(clean(linked, tabWidth));
    const kept = dropSurplusSpans(styled);
    const parts = splitText(kept, { ...limits, indentGuard });
    if (parts.length > 1) continue;
    if (kept.spans.length < styled.spans.length || linked.spans.length < rich.spans.length) onStylesDropped();
    return parts;
  }
}
