const PAGE_IN_XML = /<(\w+:)?(html|script)[\s/>]|www\.w3\.org\/1999\/xhtml/i;

const PAGE_NAME = /\.([sx]?html?|mht(ml)?|svg)$/i;

/** The first bytes as text, or nothing if they are binary. */
export function decodeText(head: Buffer): string | undefined {
  const wide = { fffe: "utf-16le", feff: "utf-16be" }[head.toString("hex", 0, 2)];
  let text: string;
  try {
    // As a stream, because the last character may be cut.
    text = new TextDecoder(wide ?? "utf-8", { fatal: true }).decode(head, { stream: true });
  } catch {
    // Spreadsheets still export in code pages. Any bytes decode as one, so it takes a line to count as text.
    if (wide || !head.includes("\n")) return undefined;
    text = head.toString("latin1");
  }
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what tells binary from text
  return text === "" || /[\x00-\x08\x0e-\x19\x1c-\x1f]/.test(text) ? undefined : text;
}

const SCRIPT_START =
  /^(#!\s*\/|<\?php|<\?=|@echo\s+off|Windows Registry Editor|\[InternetShortcut\]|\[Desktop Entry\])/i;
const PAGE_TAG =
  /<(!doctype\s+html|html|head|body|script|iframe|meta|style|title|h1|div|table|form|img|font|a|b|br|p)[\s/>]/i;
// Most scripts have no mark in their bytes: it is the name that makes the recipient's computer run them.
export const SCRIPT_NAME =
  /\.(bat|cmd|ps1|vb[se]|jse?|mjs|wsf|hta|reg|scf|url|sh|bash|zsh|command|desktop|pyw?|pl|rb|php)$/i;
/** What kind of text this is. Only text/plain and text/csv are harmless. */
export function typeOfText(text: string, filename: string | null): string {
  const start = text.trimStart();
  const name = filename?.replace(/[.\s]+$/, "") ?? "";
  if (SCRIPT_START.test(start) || SCRIPT_NAME.test(name)) return "text/x-script";
  if (start.startsWith("<")) {
    if ((start.startsWith("<?xml") ? PAGE_IN_XML : PAGE_TAG).test(start)) return "text/html";
    if (/<(\w+:)?svg[\s/>]/i.test(start)) return "image/svg+xml";
  }
  if (PAGE_NAME.test(name)) return "text/html";
  return /\.csv$/i.test(name) || (!/\.txt$/i.test(name) && isTable(start)) ? "text/csv" : "text/plain";
}

/** Lines with equally many commas, under a heading in which no comma is followed by a space as in prose. */
function isTable(text: string): boolean {
  const [heading = "", ...rows] = text
    .replace(/"[^"]*"/g, "")
    .split("\n", 20)
    .slice(0, -1);
  const columns = heading.split(",").length;
  if (columns < 2 || rows.length === 0 || heading.includes(", ")) return false;
  return rows.every((row) => row.split(",").length === columns);
}
