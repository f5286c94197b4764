import MarkdownIt, { type StateBlock, type StateCore, type Token } from "markdown-it";
import { withForgivingDelimiters } from "./delimiters.ts";
import { tableRule } from "./table-rule.ts";

/** A quote takes one level and a list two. */
const MAX_BLOCK_LEVEL = 24;

const markdown = new MarkdownIt({ html: false, linkify: false, typographer: false, maxNesting: MAX_BLOCK_LEVEL + 4 });
// Each channel decides what it can open, and shows any other target as it was written.
markdown.validateLink = () => true;
markdown.normalizeLink = (url) => url;
markdown.normalizeLinkText = (url) => url;
markdown.inline.State = withForgivingDelimiters(markdown.inline.State);
markdown.block.ruler.at("table", tableRule, { alt: ["paragraph", "reference"] });
markdown.block.ruler.before("table", "too_deep", keepTooDeepLine);
markdown.core.ruler.at("strip_references", forgetFootnotes);

export function tokenize(source: string): Token[] {
  return markdown.parse(source, {});
}

/** markdown-it drops whatever lies past `maxNesting`, so nesting stops short of it. */
function keepTooDeepLine(state: StateBlock, line: number): boolean {
  if (state.level < MAX_BLOCK_LEVEL) return false;
  const token = state.push("inline", "", 0);
  token.content = state.getLines(line, line + 1, state.blkIndent, false).trim();
  token.map = [line, line + 1];
  token.children = [];
  state.line = line + 1;
  return true;
}

/** `[^1]: Ibid.` reads as the definition of a link. Forgotten, the note and its mark both stay as written. */
function forgetFootnotes({ env: { references = {} } }: StateCore): void {
  for (const label of Object.keys(references)) {
    if (label.startsWith("^")) delete references[label];
  }
}
