import type { StateBlock } from "markdown-it";

/** A quote takes one level and a list two. */
export const MAX_BLOCK_LEVEL = 24;
const MAX_FORMULA_LINES = 60;

/** Lines that only look like the start of a block. */
const PLAIN_LINES = [
  /^(?:>>> |>(?![\s>\p{L}*["“]|$)|>[DOP](?!\p{L}))/u, // >>> print(1), >= 18, >_<
  /^\*(?: [\d*/,-]+){4}(?: |$)/, // A cron schedule
  /^# of /,
];
/** Under a line of text, CommonMark takes even one `=` or `-` for a heading's underline. */
const SHORT_UNDERLINE = /^(?:={1,2}|--?)$/;

export function textOf(state: StateBlock, line: number): string {
  return state.src.slice((state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0), state.eMarks[line]).trim();
}

/** Takes as text the lines that must not be read as blocks, such as those of a formula. */
export function plainLinesRule(state: StateBlock, line: number, _endLine: number, silent: boolean): boolean {
  const text = textOf(state, line);
  // markdown-it drops whatever lies past `maxNesting`, so nesting stops short of it.
  const isPlain = (state.level >= MAX_BLOCK_LEVEL && !silent) || PLAIN_LINES.some((pattern) => pattern.test(text));
  return (
    isPlain && (state.level >= MAX_BLOCK_LEVEL || !isCode(state, line)) && (silent || pushText(state, line, line + 1))
  );
}

/** Keeps a formula of several lines in one piece, where its `- c` is no list and its `=` no underline. */
export function formulaRule(state: StateBlock, line: number, endLine: number, silent: boolean): boolean {
  const closing = closingOf(textOf(state, line));
  if (!closing || isCode(state, line)) return false;
  for (let last = line + 1; last < Math.min(endLine, line + MAX_FORMULA_LINES); last++) {
    if (textOf(state, last).includes(closing)) return silent || pushText(state, line, last + 1);
  }
  return false;
}

/** Ends a paragraph at a short underline, which then counts as text. */
export function shortUnderlineRule(state: StateBlock, line: number, endLine: number): boolean {
  const interrupting = state.md.block.ruler.getRules("paragraph");
  for (let next = line + 1; next < endLine && !state.isEmpty(next); next++) {
    const text = textOf(state, next);
    const isWithin = (state.sCount[next] ?? 0) >= state.blkIndent;
    if (isWithin && SHORT_UNDERLINE.test(text)) return pushText(state, line, next + 1);
    if (/^(?:=+|-+)$/.test(text) || interrupting.some((starts) => starts(state, next, endLine, true))) return false;
  }
  return false;
}

/** What ends the formula that this line leaves open, if it does. */
function closingOf(text: string): string | undefined {
  if (text.includes("`")) return undefined;
  if (/^\$\$|\$\$$/.test(text) && text.split("$$").length === 2 && !text.includes("$$$")) return "$$";
  if (text.lastIndexOf("\\[") > text.lastIndexOf("\\]") && /^\\\[|\\\[$/.test(text)) return "\\]";
  const environment = /^\\begin(\{[a-z]+\*?\})/.exec(text)?.[1];
  return environment && !text.includes(`\\end${environment}`) ? `\\end${environment}` : undefined;
}

const isCode = (state: StateBlock, line: number) => (state.sCount[line] ?? 0) - state.blkIndent >= 4;

function pushText(state: StateBlock, line: number, end: number): true {
  const token = state.push("inline", "", 0);
  token.content = state.getLines(line, end, state.blkIndent, false).trim();
  token.map = [line, end];
  token.children = [];
  state.line = end;
  return true;
}
