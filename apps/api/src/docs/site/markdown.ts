import markdownIt, { type Token } from "markdown-it";
import { highlight } from "./highlight.ts";
import { type Link, type Page, slug } from "./page.ts";

const markdown = markdownIt({ html: false, highlight });
markdown.renderer.rules.table_open = () => '<div class="table" tabindex="0"><table>';
markdown.renderer.rules.table_close = () => "</table></div>";

export const renderInline = (source = "") => markdown.renderInline(source);

/** A page whose title is its first heading. */
export function renderPage(href: string, source: string): Page {
  const tokens = markdown.parse(source, {});
  const headings: (Link & { tag: string })[] = [];
  for (const [index, token] of tokens.entries()) {
    if (token.type !== "heading_open") continue;
    const title = tokens[index + 1]?.content.replaceAll("`", "") ?? "";
    token.attrSet("id", slug(title));
    headings.push({ tag: token.tag, title, href: `#${slug(title)}` });
  }
  labelCells(tokens);
  return {
    href,
    title: headings[0]?.title ?? href,
    sections: headings.filter(({ tag }) => tag === "h2"),
    html: markdown.renderer.render(tokens, markdown.options, {}),
  };
}

/** A phone stacks a row's cells, so each carries its column's heading. */
function labelCells(tokens: Token[]): void {
  const labels: string[] = [];
  let column = 0;
  for (const [index, token] of tokens.entries()) {
    if (token.type === "tr_open") column = 0;
    if (token.type === "th_open") labels[column++] = tokens[index + 1]?.content.replaceAll("`", "") ?? "";
    if (token.type === "td_open") token.attrSet("data-label", labels[column++] ?? "");
  }
}
