import { applyEdits, type Edit } from "./edits.ts";
import type { RichText, Span } from "./rich-text.ts";

/** Turns every link that `keep` refuses into `label (target)`. It is asked once about each link, in order. */
export function spellOutLinks(rich: RichText, keep: (url: string) => boolean): RichText {
  const spans: Span[] = [];
  const edits: Edit[] = [];
  for (const span of rich.spans) {
    if (span.type !== "link" || keep(span.url)) spans.push(span);
    else if (!namesTarget(rich.text.slice(span.start, span.end), span.url)) {
      edits.push({ start: span.end, end: span.end, text: ` (${span.url})` });
    }
  }
  return applyEdits({ text: rich.text, spans }, edits);
}

function namesTarget(label: string, url: string): boolean {
  return url.endsWith(label) && ["", "mailto:", "tel:"].includes(url.slice(0, -label.length));
}
