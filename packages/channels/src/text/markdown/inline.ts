import type { Token } from "markdown-it";
import { isBlank, plainText, type RichText } from "../rich-text.ts";
import type { Context } from "./context.ts";
import { Writer } from "./writer.ts";

const STYLE_OF_TAG: Record<string, "bold" | "italic" | "strikethrough" | "spoiler"> = {
  strong: "bold",
  em: "italic",
  s: "strikethrough",
  spoiler: "spoiler",
};

interface Surroundings {
  /** What starts the next line. */
  lineBreak(): string;
  /** A table cell cannot span lines, so `<br>` stands in. */
  inCell?: boolean;
  inLink?: boolean;
}

export function readInline(tokens: Token[], context: Context, around: Surroundings): RichText {
  const out = new Writer();
  for (let index = 0, token = tokens[0]; token; token = tokens[++index]) {
    const style = STYLE_OF_TAG[token.tag];
    if (style && token.nesting === 1) out.open({ type: style });
    else if (style) out.close(style);
    else if (token.type === "code_inline") out.styled({ type: "code" }, plainText(token.content));
    else if (token.type === "softbreak" || token.type === "hardbreak") out.write(around.lineBreak());
    else if (token.type === "image") writeLink(out, token, token.children ?? [], context, around);
    else if (token.type === "link_open") {
      const close = indexOfLinkClose(tokens, index);
      writeLink(out, token, tokens.slice(index + 1, close), context, around);
      index = close;
    } else out.write(around.inCell ? token.content.replace(/<br ?\/?>/gi, around.lineBreak) : token.content);
  }
  return out.finish();
}

/** The label of the definition that a link or image took its target from. */
export function referenceOf(token: Token): string | undefined {
  return typeof token.meta?.label === "string" ? token.meta.label : undefined;
}

function indexOfLinkClose(tokens: Token[], open: number): number {
  let index = open;
  for (let depth = 1; depth > 0 && ++index < tokens.length; ) {
    if (tokens[index]?.tag === "a") depth += tokens[index]?.nesting ?? 0;
  }
  return index;
}

function writeLink(out: Writer, token: Token, children: Token[], context: Context, around: Surroundings): void {
  const url = String(token.attrGet("href") ?? token.attrGet("src") ?? "");
  const title = String(token.attrGet("title") ?? "");
  const label = readInline(children, context, { ...around, inLink: true });

  if (token.markup === "autolink" && !/^(mailto:|tel:|[^:]+:\/\/)/i.test(url)) {
    // `<std::string>` and `<xsl:template>` have the form of an address.
    out.write(`<${label.text}>`);
  } else if (!mayShowTarget(token, url.length + title.length, context)) {
    out.append(label);
  } else {
    const shown = isBlank(label.text) ? plainText(url) : label;
    if (url === "" || around.inLink) out.append(shown);
    else out.styled({ type: "link", url }, shown);
    if (around.inLink && token.type === "image" && url !== "" && url !== shown.text) out.write(` (${url})`);
    if (title !== "") out.write(` (${title})`);
  }
}

function mayShowTarget(token: Token, length: number, { shownReferences, allowance }: Context): boolean {
  const reference = referenceOf(token);
  if (reference === undefined) return true;
  if (shownReferences.has(reference)) return allowance.spend(length);
  shownReferences.add(reference);
  return true;
}
