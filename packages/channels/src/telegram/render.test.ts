import { describe, expect, it } from "vitest";
import { parseMarkdown } from "../text/markdown.ts";
import { plainText } from "../text/rich-text.ts";
import { isOpenableUrl, renderText } from "./render.ts";

const render = (source: string, max = 4096) => renderText(parseMarkdown(source), max);
const entity = (type: string, offset: number, length: number, rest = {}) => ({ type, offset, length, ...rest });

describe("formatting", () => {
  it.each([
    ["🎉🎉 **paid**", "🎉🎉 paid", [entity("bold", 5, 4)]],
    ["***today***", "today", [entity("bold", 0, 5), entity("italic", 0, 5)]],
    ["* milk\n* eggs\n\nDear <guest>", "• milk\n• eggs\n\nDear <guest>", undefined],
    ["[notes](docs/plan.md)", "notes (docs/plan.md)", undefined],
    ["<a@b.co> [app.ts](app.ts)", "a@b.co app.ts", undefined],
    ["> [`a`](#)", "a (#)", [entity("blockquote", 0, 5), entity("code", 0, 1)]],
    ["[`a`](https://b.co/é)", "a", [entity("text_link", 0, 1, { url: "https://b.co/%C3%A9" })]],
    ["**a `b` c**", "a b c", [entity("bold", 0, 2), entity("code", 2, 1), entity("bold", 3, 2)]],
    ["\u202aa\u202c **b**", "a b", [entity("bold", 2, 1)]],
    ["```go\nif a {\n\tb\n```", "if a {\n    b", [entity("pre", 0, 12, { language: "go" })]],
    ["```\n  a\n  b\n```", "\u200b  a\n  b", [entity("pre", 1, 7)]],
  ])("renders %j", (source, text, entities) => {
    expect(render(source)).toEqual([{ text, entities }]);
  });
});

describe("pieces", () => {
  it("counts code points", () => {
    expect(renderText(plainText("🎉".repeat(4096)), 4096)).toHaveLength(1);
    expect(renderText(plainText("🎉".repeat(4097)), 4096)).toHaveLength(2);
  });

  it.each(["", " \n\t", "\u200b\u202e\u0001", " ".repeat(5000)])("has none for blank text %#", (text) => {
    expect(renderText(plainText(text), 4096)).toEqual([]);
  });

  it("gives up styles before links to keep a short text in one piece", () => {
    const pieces = render(`${"**a** ".repeat(150)}[b](https://c.de)`);
    expect(pieces.map((piece) => piece.entities?.length)).toEqual([100]);
    expect(pieces[0]?.entities?.at(-1)?.type).toBe("text_link");
  });

  it("spells out the links that one piece has no room for", () => {
    const pieces = render("[a](https://b.co) ".repeat(101));
    expect(pieces.map((piece) => piece.text)).toEqual([`${"a ".repeat(101)}(https://b.co)`]);
  });

  it("keeps every style of a text that is split anyway", () => {
    expect(render("**word** ".repeat(1000)).flatMap((piece) => piece.entities ?? [])).toHaveLength(1000);
  });

  it("narrows tabs rather than split code that fits", () => {
    expect(render("```\na\n\t\tb\n```", 5).map((piece) => piece.text)).toEqual(["a\n  b"]);
  });

  it("keeps the indentation of code that continues in the next piece", () => {
    expect(render("```py\nif a:\n    one()\n    two()\n```", 16)).toEqual([
      { text: "if a:\n    one()", entities: [entity("pre", 0, 15, { language: "py" })] },
      { text: "\u200b    two()", entities: [entity("pre", 1, 9, { language: "py" })] },
    ]);
  });
});

describe("isOpenableUrl", () => {
  it.each(["https://example.com", "HTTP://a.b:8080/c?d#e", "https://пример.рф/я"])("accepts %s", (url) => {
    expect(isOpenableUrl(url)).toBe(true);
  });

  it.each(["app.ts", "/a", "mailto:a@b.co", "ftp://a.b", "http://localhost/a.b", "http://a.b:99999", "http://a.b/c d"])(
    "refuses %s",
    (url) => {
      expect(isOpenableUrl(url)).toBe(false);
    },
  );
});
