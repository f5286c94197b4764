import { applyEdits, type Edit } from "./edits.ts";
import type { RichText, Span } from "./rich-text.ts";

/** The contact's id, if a link's target names one. */
export const contactIn = (url: string) => (/^contact:/i.test(url) ? url.slice("contact:".length) : undefined);

/** Turns every link that `keep` refuses into `label (target)`. A link to a contact keeps only its label. `keep` is asked once about each link, in order. */
export function spellOutLinks(rich: RichText, keep: (link: Extract<Span, { type: "link" }>) => boolean): RichText {
  const spans: Span[] = [];
  const edits: Edit[] = [];
  for (const span of rich.spans) {
    if (span.type !== "link" || keep(span)) spans.push(span);
    else if (contactIn(span.url) === undefined && !namesTarget(rich.text.slice(span.start, span.end), span.url)) {
      edits.push({ start: span.end, end: span.end, text: ` (${span.url})` });
    }
  }
  return applyEdits({ text: rich.text, spans }, edits);
}

function namesTarget(label: string, url: string): boolean {
  return url.endsWith(label) && ["", "mailto:", "tel:"].includes(url.slice(0, -label.length));
}

/** Whether an address can stand between `<` and `>` in a vendor's markup. */
export const isWebAddress = (url: string) => /^https?:\/\/[^\s<>|\p{Cc}]+$/iu.test(url);
