import { spellOutLinks } from "../text/links.ts";
import { type RichText, type Span, spanOver } from "../text/rich-text.ts";

/** Leaves room for every other entity that can cover the same character. */
const MAX_LINK_BYTES = 8_000;
const NOT_ASCII = /[^ -~]/;
const HTTP_URL =
  /^(https?:\/\/[\p{L}\p{N}\p{M}_-]+(?:\.[\p{L}\p{N}\p{M}_-]+)+(?::[1-9]\d{0,4})?)(?:[/?#][^\s\p{Cc}\p{Cs}]*)?$/iu;

/** Whether Telegram takes this as the target of a link or button, and opens what it says. */
export function isOpenableUrl(url: string): boolean {
  const origin = HTTP_URL.exec(url)?.[1];
  // Encoded, because Node 20's `canParse` misreads Latin-1 letters once it is optimised.
  return origin !== undefined && URL.canParse(encodeURI(origin));
}

/** Spells out the links that Telegram cannot open. The others get ASCII targets, whose length is their size in bytes. */
export function keepOpenableLinks(rich: RichText): RichText {
  const targets = new Map<string, string>();
  const { text, spans } = spellOutLinks(rich, ({ url, mention }) => {
    if (mention) return true;
    if (!isOpenableUrl(url)) return false;
    const target = NOT_ASCII.test(url) ? new URL(url).href : url;
    if (target !== url) targets.set(url, target);
    return target.length <= MAX_LINK_BYTES;
  });
  const retarget = (span: Span) =>
    span.type === "link" ? spanOver({ ...span, url: targets.get(span.url) ?? span.url }, span.start, span.end) : span;
  return { text, spans: targets.size === 0 ? spans : spans.map(retarget) };
}
