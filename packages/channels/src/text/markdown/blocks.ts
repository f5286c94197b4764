import type { Token } from "markdown-it";
import { isBlank, plainText, type RichText, type Style } from "../rich-text.ts";
import type { Context } from "./context.ts";
import { readInline, referenceOf } from "./inline.ts";
import { Layout } from "./layout.ts";
import { readTable } from "./table.ts";
import { Writer } from "./writer.ts";

const RULE = "────────";
const TASK_BOX = /^\[([ xX])\](?: +|$)/;
const LANGUAGE = /^[\w+#.-]{1,32}(?=\s|$)/;

export function writeBlocks(tokens: Token[], context: Context): RichText {
  const layout = new Layout(context.allowance);
  const usedReferences = collectReferences(tokens.flatMap((token) => token.children ?? []));
  // Beside a `+`, a list's markers are signs: of a sum, or of pros and cons.
  const hasSigns = tokens.some(({ type, markup }) => type === "list_item_open" && markup === "+");

  for (let index = 0, token = tokens[0]; token; token = tokens[++index]) {
    if (followsBlankLine(token, context)) layout.wantBlankLine();
    switch (token.type) {
      case "inline": {
        const content = readInline(token.children ?? [], context, { lineBreak: () => layout.lineBreak() });
        layout.addText(tokens[index - 1]?.type === "heading_open" ? styled({ type: "bold" }, content) : content);
        break;
      }
      case "list_item_open": {
        const bullet = hasSigns ? token.markup.replace("*", "•") : layout.listDepth % 2 === 0 ? "•" : "◦";
        layout.openItem(itemMarker(token, takeTaskBox(tokens[index + 1], tokens[index + 2]), bullet));
        break;
      }
      case "blockquote_open":
        layout.openQuote();
        break;
      case "list_item_close":
      case "blockquote_close":
        layout.close();
        break;
      case "fence":
      case "code_block":
        addCode(layout, token);
        break;
      case "hr":
        layout.addText(plainText(RULE));
        break;
      case "table_open": {
        const first = index + 1;
        while (tokens[index]?.type !== "table_close") index++;
        layout.wantBlankLine();
        layout.addBlock(readTable(tokens.slice(first, index), context));
        layout.wantBlankLine();
        break;
      }
      case "reference_definition":
        // Links use only the first definition of a label.
        if (!usedReferences.delete(referenceOf(token) ?? "")) layout.addText(definitionAsWritten(token, context));
        break;
    }
  }
  return layout.finish();
}

/** Blocks keep the spacing that their writer gave them, which also tells loose lists from tight ones. */
function followsBlankLine({ map }: Token, { lines }: Context): boolean {
  return map !== null && map[0] > 0 && !/[^\s>]/.test(lines[map[0] - 1] ?? "");
}

function styled(style: Style, content: RichText): RichText {
  const out = new Writer();
  out.styled(style, content);
  return out.finish();
}

function itemMarker(item: Token, taskBox: string | undefined, bullet: string): string {
  if (item.info === "") return taskBox ?? bullet;
  return taskBox ? `${item.info}${item.markup} ${taskBox}` : item.info + item.markup;
}

/** Removes `[ ]` or `[x]` from the start of an item's first paragraph, and gives the box that stands for it. */
function takeTaskBox(opening: Token | undefined, inline: Token | undefined): string | undefined {
  const first = inline?.children?.[0];
  if (opening?.type !== "paragraph_open" || first?.type !== "text" || !TASK_BOX.test(inline?.content ?? "")) return;
  const box = TASK_BOX.exec(first.content);
  if (!box) return;
  first.content = first.content.slice(box[0].length);
  return box[1] === " " ? "☐" : "☑";
}

function addCode(layout: Layout, token: Token): void {
  const code = token.content.replace(/^\n+/, "").trimEnd();
  const info = token.info.trim();
  const language = isBlank(code) ? "" : (LANGUAGE.exec(info)?.[0] ?? "");
  // A file name, or words that were meant to be inside the fence.
  const caption = info.slice(language.length).trim();
  if (caption !== "") layout.addText(plainText(caption));
  if (code !== "") layout.addBlock(styled({ type: "pre", language }, plainText(code)));
}

function collectReferences(inline: Token[], labels = new Set<string>()): Set<string> {
  for (const token of inline) {
    const label = referenceOf(token);
    if (label !== undefined) labels.add(label);
    if (token.children) collectReferences(token.children, labels);
  }
  return labels;
}

function definitionAsWritten({ map }: Token, { lines }: Context): RichText {
  const written = lines.slice(map?.[0], map?.[1]).join("\n");
  return plainText(written.slice(written.indexOf("[")));
}
