import MarkdownIt, { type StateCore, type Token } from "markdown-it";
import { formulaRule, MAX_BLOCK_LEVEL, plainLinesRule, shortUnderlineRule } from "./block-rules.ts";
import { withForgivingDelimiters } from "./delimiters.ts";
import { markSpoilers, spoilerRule, textRule } from "./inline-rules.ts";
import { tableRule } from "./table-rule.ts";

const markdown = new MarkdownIt({ html: false, linkify: false, typographer: false, maxNesting: MAX_BLOCK_LEVEL + 4 });
// `f[x](y)` is no link. Each channel decides what it can open, and shows any other target as it was written.
markdown.validateLink = (url) => /[:./#@]/.test(url);
markdown.normalizeLink = (url) => url;
markdown.normalizeLinkText = (url) => url;
// A chat is no web page, so a text that has `&lt;` is about those very characters.
markdown.disable("entity");
markdown.inline.State = withForgivingDelimiters(markdown.inline.State);
markdown.inline.ruler.at("text", textRule);
markdown.inline.ruler.before("emphasis", "spoiler", spoilerRule);
markdown.inline.ruler2.before("emphasis", "spoiler", markSpoilers);
markdown.block.ruler.at("table", tableRule, { alt: ["paragraph", "reference"] });
markdown.block.ruler.before("table", "plain_lines", plainLinesRule);
markdown.block.ruler.before("lheading", "formula", formulaRule, { alt: ["paragraph", "reference"] });
markdown.block.ruler.before("lheading", "short_underline", shortUnderlineRule);
markdown.core.ruler.at("strip_references", forgetFootnotes);

export function tokenize(source: string): Token[] {
  return markdown.parse(source, {});
}

/** `[^1]: Ibid.` reads as the definition of a link. Forgotten, the note and its mark both stay as written. */
function forgetFootnotes({ env: { references = {} } }: StateCore): void {
  for (const label of Object.keys(references)) {
    if (label.startsWith("^")) delete references[label];
  }
}
