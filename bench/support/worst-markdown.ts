const LENGTH = 100_000;

const fill = (unit: string, before = "", after = "") =>
  before + unit.repeat(Math.floor((LENGTH - before.length - after.length) / unit.length)) + after;

/** Sources of up to 100,000 characters, each built to strain one step of parsing, transfer or rendering. */
export const WORST_MARKDOWN: Record<string, string> = {
  "open brackets": fill("["),
  "open images": fill("!["),
  "open links": fill("[a]("),
  "nested images": fill(`${"![".repeat(20)}a${"](b.c)".repeat(20)}`),
  "unmatched emphasis": fill("*a _b "),
  "deep emphasis": `${"*".repeat(49_999)}a${"*".repeat(49_999)}`,
  "many styles": fill("*a* "),
  "stacked styles": fill("***~~a~~*** "),
  "styles around code": fill("`a`b", "***~~b", "~~***"),
  "many links": fill("[a](http://a.bc) "),
  "links with foreign hosts": fill("[a](http://ü.рф/é)"),
  "links to spell out": fill("[a](b.c)"),
  "references to spell out": fill("[a] ", "[a]: b.c\n\n"),
  "references to a long target": fill("[a] ", `[a]: https://example.com/${"x".repeat(7_000)}\n\n`),
  "deep quotes": fill(">", "", "a"),
  "deep lists": fill("- ", "", "a"),
  "lazy lines in deep quotes": fill("a\n", "> ".repeat(20)),
  "lazy lines in deep lists": fill("a\n", "- ".repeat(11)),
  "open formulas": fill("\\(\\[$$ \\begin{a}"),
  "open formula blocks": fill("\\[\n"),
  "short underlines": fill("a\n=\n"),
  "many spoilers": fill("||ab|| "),
  "many items": fill("- a\n"),
  "many headings": fill("# a\n"),
  "many rules": fill("***\n"),
  "wide table of short rows": fill("a|\n", `${"a|".repeat(5_000)}\n${"-|".repeat(5_000)}\n`),
  "table under a long header": fill("a|b\n", `${"h".repeat(20_000)}|h\n-|-\n`),
  "table of styled records": fill("a|b\n", `*a*|b\n-|-\n${"c".repeat(40)}|d\n`),
  "tabs in code": fill("\t", "```\na", "a"),
  "indented code": fill("\t\ta\n", "```\n"),
  "removed characters": fill("*a*\u202a "),
  "one long word": fill("a"),
  "one long grapheme": fill("\u0301", "a"),
  flags: fill("🇵🇹"),
  "white space": fill(" ", "a", "a"),
};
