import { isWebAddress, spellOutLinks } from "../text/links.ts";
import { linesOf, quotedLines } from "../text/marks.ts";
import type { RichText, Span } from "../text/rich-text.ts";

const MAX_LINK = 1000;
const MARKERS: Partial<Record<Span["type"], string>> = { spoiler: "||", bold: "**", italic: "*", strikethrough: "~~" };
/** A bare address, in which a backslash would show, or else whatever could open Discord's markup. */
const SPECIAL = /https?:\/\/[^\s<]+|[\\*_~`|<[]|^ *(?:[#>]|-(?=#))/gm;

/** An address runs on to the next space, so one that markup follows (`goesOn`) is closed in angle brackets. */
const escapeText = (text: string, goesOn = false) =>
  text.replace(SPECIAL, (found, at: number) => {
    if (!found.startsWith("http")) return `${found.slice(0, -1)}\\${found.at(-1)}`;
    const next = text[at + found.length];
    return next === "<" || (goesOn && next === undefined) ? `<${found}>` : found;
  });

/** Leaves only the links that Discord can show. */
export const prepare = (rich: RichText) =>
  spellOutLinks(rich, ({ url, mention }) => Boolean(mention) || (isWebAddress(url) && url.length <= MAX_LINK));

export const mentionsOf = ({ spans }: RichText) =>
  [...new Set(spans.flatMap((span) => (span.type === "link" && span.mention) || []))].slice(0, 100);

/** Discord reads every text as markdown, so whatever is not ours is escaped. */
export function render({ text, spans }: RichText): string {
  const [opening, closing] = [new Map(quotedLines(text, spans).map((at) => [at, "> "])), new Map<number, string>()];
  // Nothing is marked inside these.
  const wholes = new Map<number, Span>();
  let covered = 0;
  for (const span of spans) {
    if (["code", "pre", "link"].includes(span.type) && span.start >= covered) {
      wholes.set(span.start, span);
      covered = span.end;
    }
  }
  const isInside = new Uint8Array(text.length + 1);
  for (const { start, end } of wholes.values()) isInside.fill(1, start + 1, end);
  // A marker works within one line, with no space on its inner side.
  const wraps = spans.flatMap((span) => {
    const marker = MARKERS[span.type];
    return marker ? linesOf(text, span).map(({ start, line }) => ({ start, end: start + line.length, marker })) : [];
  });
  for (const { start, end, marker } of wraps.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (isInside[start] || isInside[end]) continue;
    opening.set(start, (opening.get(start) ?? "") + marker);
    closing.set(end, marker + (closing.get(end) ?? ""));
  }
  let [rendered, copied] = ["", 0];
  for (const at of [...new Set([...opening.keys(), ...closing.keys(), ...wholes.keys()])].sort((a, b) => a - b)) {
    if (at < copied) continue;
    const whole = wholes.get(at);
    rendered +=
      escapeText(text.slice(copied, at), /\S/.test(text[at] ?? "")) + (closing.get(at) ?? "") + (opening.get(at) ?? "");
    if (whole) rendered += renderWhole(whole, text.slice(at, whole.end));
    copied = whole?.end ?? at;
  }
  return rendered + escapeText(text.slice(copied));
}

function renderWhole(span: Span, text: string): string {
  if (span.type === "link") {
    if (span.mention) return `<@${span.mention}>`;
    // Discord refuses to hide a link behind another address.
    if (text.includes("://")) return text === span.url ? text : `${escapeText(text)} (<${span.url}>)`;
    return `[${escapeText(text).replaceAll("]", "\\]").replaceAll("\n", " ")}](<${span.url}>)`;
  }
  // Code has no escapes, so a zero-width space keeps its backticks from closing it.
  const code = text.replace(/`(?=`)/g, "`\u200b");
  if (span.type === "pre") return `\`\`\`${/^[\w+#-]{1,30}$/.exec(span.language ?? "")?.[0] ?? ""}\n${code}\n\`\`\``;
  return code.includes("`") ? `\`\` ${code} \`\`` : `\`${code}\``;
}
