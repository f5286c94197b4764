import type { StateBlock } from "markdown-it";
import { textOf } from "./block-rules.ts";

/**
 * Reads a table into `table_open`, a `tr_open` before each row's `inline` cells, and `table_close`.
 * markdown-it's own rule drops the cells beyond the header's count, and pads short rows by the million.
 */
export function tableRule(state: StateBlock, headerLine: number, endLine: number, silent: boolean): boolean {
  if (headerLine + 2 > endLine || !isRow(state, headerLine + 1) || !isRow(state, headerLine)) return false;
  const divider = textOf(state, headerLine + 1);
  if (!/^(\||:|-[^ ])/.test(divider) || !splitCells(divider).every((cell) => /^:?-+:?$/.test(cell))) return false;
  if (silent) return true;

  const otherBlocks = state.md.block.ruler.getRules("blockquote");
  state.push("table_open", "table", 1).map = [headerLine, headerLine + 1];
  pushRow(state, headerLine);
  let line = headerLine + 2;
  while (line < endLine && isRow(state, line) && !otherBlocks.some((starts) => starts(state, line, endLine, true))) {
    pushRow(state, line++);
  }
  state.push("table_close", "table", -1);
  state.line = line;
  return true;
}

function isRow(state: StateBlock, line: number): boolean {
  const indent = (state.sCount[line] ?? 0) - state.blkIndent;
  return indent >= 0 && indent < 4 && textOf(state, line).includes("|");
}

function pushRow(state: StateBlock, line: number): void {
  state.push("tr_open", "tr", 0);
  for (const content of splitCells(textOf(state, line))) {
    const cell = state.push("inline", "", 0);
    cell.content = content;
    cell.children = [];
  }
}

/** A pipe that is escaped, or within code or a formula, divides nothing. */
function splitCells(row: string): string[] {
  const cells: string[] = [];
  let start = row.startsWith("|") ? 1 : 0;
  for (const { 0: found, index } of row.matchAll(
    /\\.|`[^`]*`|(?<!\w)\$(?![\s\d])(?:(?! \| )[^$])+(?<!\s)\$(?!\w)|\|/g,
  )) {
    if (found !== "|" || index < start) continue;
    cells.push(row.slice(start, index));
    start = index + 1;
  }
  if (start < row.length || cells.length === 0) cells.push(row.slice(start));
  return cells.map((cell) => cell.trim().replaceAll("\\|", "|"));
}
