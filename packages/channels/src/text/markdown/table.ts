import type { Token } from "markdown-it";
import { plainText, type RichText } from "../rich-text.ts";
import type { Context } from "./context.ts";
import { readInline } from "./inline.ts";
import { Writer } from "./writer.ts";

type Row = RichText[];

/** About what a phone shows of a message without wrapping. */
const PHONE_COLUMNS = 34;
const LOST_IN_MONOSPACE = ["link", "strikethrough", "spoiler"];
const GAP = "  ";
const DIVIDER = " | ";
/** Characters that take exactly one column in a monospaced font. */
const ONE_COLUMN_EACH = /^[ -~\u00a1-\u00ac\u00ae-\u024f\u0370-\u0482\u2013\u2014\u2018-\u201d€]*$/;

/** Lays out the tokens between `table_open` and `table_close` in the way that reads best on a phone. */
export function readTable(tokens: Token[], context: Context): RichText {
  const rows: Row[] = [];
  for (const token of tokens) {
    if (token.type === "tr_open") rows.push([]);
    else rows.at(-1)?.push(readInline(token.children ?? [], context, { lineBreak: () => "\n", inCell: true }));
  }
  return asGrid(rows, context) ?? asRecords(rows, context) ?? asLines(rows);
}

/** Aligned columns, if they fit and monospace would hide nothing. */
function asGrid(rows: Row[], { allowance }: Context): RichText | undefined {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, { text, spans }] of row.entries()) {
      if (!ONE_COLUMN_EACH.test(text) || spans.some(({ type }) => LOST_IN_MONOSPACE.includes(type))) return;
      widths[column] = Math.max(widths[column] ?? 0, text.length);
    }
  }
  const width = widths.reduce((sum, each) => sum + GAP.length + each);
  if (width > PHONE_COLUMNS || !allowance.spend(width * (rows.length + 1))) return;

  const lines = rows.map((row) => row.map(({ text }, column) => text.padEnd(widths[column] ?? 0)).join(GAP));
  lines.splice(1, 0, widths.map((each) => "-".repeat(each)).join(GAP));
  const text = lines.map((line) => line.trimEnd()).join("\n");
  return { text, spans: text === "" ? [] : [{ type: "pre", start: 0, end: text.length }] };
}

/** A paragraph per row and a `Header: value` line per cell, if the rows would wrap. */
function asRecords(rows: Row[], { allowance }: Context): RichText | undefined {
  const [header = [], ...body] = rows;
  if (body.length === 0 || rows.every(fitsOneLine)) return;
  const headerSize = header.reduce((sum, cell) => sum + sizeOf(cell) + ": \n".length, 0);
  if (!allowance.spend(headerSize * body.length)) return;

  const out = new Writer();
  for (const row of body) {
    let separator = out.length > 0 ? "\n\n" : "";
    for (let column = 0; column < Math.max(header.length, row.length); column++) {
      const [name = plainText(""), value = plainText("")] = [header[column], row[column]];
      if (name.text === "" && value.text === "") continue;
      out.write(separator);
      separator = "\n";
      if (column === 0) out.open({ type: "bold" });
      out.append(name);
      if (name.text !== "") out.write(value.text === "" ? ":" : ": ");
      out.append(value);
      if (column === 0) out.close("bold");
    }
  }
  return out.finish();
}

function asLines(rows: Row[]): RichText {
  const out = new Writer();
  for (const [index, row] of rows.entries()) {
    if (index === 0) out.open({ type: "bold" });
    else out.write("\n");
    for (const [column, cell] of row.entries()) {
      if (column > 0) out.write(DIVIDER);
      out.append(cell);
    }
    if (index === 0) out.close("bold");
  }
  return out.finish();
}

function fitsOneLine(row: Row): boolean {
  const line = row.map(({ text }) => text).join(DIVIDER);
  return line.length <= PHONE_COLUMNS && !line.includes("\n");
}

function sizeOf({ text, spans }: RichText): number {
  return spans.reduce((sum, span) => sum + 4 + (span.type === "link" ? span.url.length : 0), text.length);
}
