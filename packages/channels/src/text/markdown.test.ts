import { describe, expect, it } from "vitest";
import { AS_WRITTEN } from "../../../../test/support/as-written.ts";
import { parseMarkdown } from "./markdown.ts";

const textOf = (source: string) => parseMarkdown(source).text;

function spansOf(source: string): string[] {
  const { text, spans } = parseMarkdown(source);
  return spans.map((span) => {
    const detail = span.type === "link" ? span.url : span.type === "pre" ? span.language : undefined;
    return `${span.type}${detail ? `(${detail})` : ""}:${text.slice(span.start, span.end)}`;
  });
}

describe("text that only looks like markup", () => {
  it.each([
    "snake_case_name",
    "2 * 3 * 4",
    "2*3*4 and 2**8 or 2**9",
    "src/**/*.ts and lib/**/*.js",
    "__init__.py and self.__dict__",
    "https://example.com/_next_/a",
    "Dear <guest>, <b>hi</b><br>",
    "a <std::string>",
    "**never closed, `nor this",
    "f(**kwargs) and g(**kwargs)",
    "~5 to ~10",
    "It`s fine, isn`t it",
    '"quotes" -- (c) ...',
    "one\ntwo\n\nthree",
    "a note[^1]\n\n[^1]: Ibid.",
    'see below\n\n[Unused]: https://example.com "Title"',
    "#",
    ">",
    "```",
    "[]()",
    ...AS_WRITTEN,
    "$$\na \\\\\n=\n- c\n\n# d\n$$",
    "So:\n\\[\nx_1 *\n+ y\n\\]\nholds",
    "\\begin{align*}\na &= b \\\\\n- c\n\\end{align*}",
    "a + b\n=\nc",
    "curl -s \\\nexample.com",
    ">= 18\n\n>_<\n\n>>> print(1)",
    "* * * * * backup.sh",
    "# of guests: 4",
    "+ fast\n- costly",
  ])("keeps %j as written", (source) => {
    expect(parseMarkdown(source)).toEqual({ text: source, spans: [] });
  });
});

describe("styles and links", () => {
  it.each([
    [
      "**a** __b__ *c* _d_ ~~e~~ `f`",
      "a b c d e f",
      ["bold:a", "bold:b", "italic:c", "italic:d", "strikethrough:e", "code:f"],
    ],
    ["这是**「重点」**内容，**注意：**请看", "这是「重点」内容，注意：请看", ["bold:「重点」", "bold:注意："]],
    ["It was ||the **cook**||, ||42||.", "It was the cook, 42.", ["spoiler:the cook", "bold:cook", "spoiler:42"]],
    ["\\*not\\* snake\\_case \\[Your name\\] \\$5 \\#1", "*not* snake_case [Your name] $5 #1", []],
    ["1\\. a\n\\- b", "1. a\n- b", []],
    [
      "**$5** or **$10**, **5$** or *$HOME*",
      "$5 or $10, 5$ or $HOME",
      ["bold:$5", "bold:$10", "bold:5$", "italic:$HOME"],
    ],
    ["**Luigi** $$ or **Sushi** $$", "Luigi $$ or Sushi $$", ["bold:Luigi", "bold:Sushi"]],
    ["$5-**$10**, $5 for **members** and 7$", "$5-$10, $5 for members and 7$", ["bold:$10", "bold:members"]],
    ["`$a` **b** `c$`", "$a b c$", ["code:$a", "bold:b", "code:c$"]],
    ["**/start** or **.env**", "/start or .env", ["bold:/start", "bold:.env"]],
    [
      "un**believ**able, (*see*) a/**b** __two words__",
      "unbelievable, (see) a/b two words",
      ["bold:believ", "italic:see", "bold:b", "bold:two words"],
    ],
    ["**路径**是C:\\a\\_b", "路径是C:\\a\\_b", ["bold:路径"]],
    ["Title\n===\ntext", "Title\ntext", ["bold:Title"]],
    ["**Note:**text", "Note:text", ["bold:Note:"]],
    ["**שלום** *мир*", "שלום мир", ["bold:שלום", "italic:мир"]],
    ["# A **b**\ntext", "A b\ntext", ["bold:A b"]],
    ['[a](https://b.c "Title")', "a (Title)", ["link(https://b.c):a"]],
    ["[a](javascript:go())", "a", ["link(javascript:go()):a"]],
    ["![](https://b.c/d.png)", "https://b.c/d.png", ["link(https://b.c/d.png):https://b.c/d.png"]],
    ["[![ci](b.svg)](https://b.c)", "ci (b.svg)", ["link(https://b.c):ci (b.svg)"]],
    ["<https://b.c/é>", "https://b.c/é", ["link(https://b.c/é):https://b.c/é"]],
    ["[a][1]\n\n[1]: https://b.c\n[1]: https://d.e", "a\n\n[1]: https://d.e", ["link(https://b.c):a"]],
  ])("reads %j", (source, text, spans) => {
    expect([textOf(source), spansOf(source)]).toEqual([text, spans]);
  });
});

describe("blocks", () => {
  it.each([
    ["Buy:\n* milk\n  - whole\n* eggs", "Buy:\n• milk\n   ◦ whole\n• eggs", []],
    ["- a\n\n  more\n\n- b\n-", "• a\n\n   more\n\n• b\n• ", []],
    ["7. a\n9. b\n\n2) c", "7. a\n9. b\n\n2) c", []],
    ["- [ ] a\n- [x] b", "☐ a\n☑ b", []],
    ["a\n\n---\n\nb", "a\n\n────────\n\nb", []],
    ["> a\n> > b\n> > c\n\nd", "a\n› b\n› c\n\nd", ["quote:a\n› b\n› c"]],
    ["```py\nif a:\n\tb\n```", "if a:\n\tb", ["pre(py):if a:\n\tb"]],
    ["```js app.js\n**open", "app.js\n**open", ["pre(js):**open"]],
    ["a\n\n    b\n      c", "a\n\nb\n  c", ["pre:b\n  c"]],
    ["1. Run:\n   ```sh\n   ls\n   ```\n2. Done", "1. Run:\nls\n2. Done", ["pre(sh):ls"]],
  ])("lays out %j", (source, text, spans) => {
    expect([textOf(source), spansOf(source)]).toEqual([text, spans]);
  });

  it.each(["> ", "- ", "1. > "])("keeps what lies under 200 levels of %j", (marker) => {
    expect(textOf(`${marker.repeat(200)}deep\n\nafter`)).toMatch(/deep\n\nafter$/);
  });
});

describe("tables", () => {
  it("aligns a narrow one", () => {
    expect(spansOf("| Item | Qty |\n|---|--:|\n| Coffee | 2 |")).toEqual(["pre:Item    Qty\n------  ---\nCoffee  2"]);
  });

  it("gives each row of a wide one a paragraph", () => {
    const source = "|Plan|Notes|\n|-|-|\n|Free|Good for trying things out<br>No card needed|\n|Pro||";
    expect(textOf(source)).toBe("Plan: Free\nNotes: Good for trying things out\nNo card needed\n\nPlan: Pro\nNotes:");
    expect(spansOf(source)).toEqual(["bold:Plan: Free", "bold:Plan: Pro"]);
  });

  it("does not align characters of uneven width", () => {
    expect(textOf("名前|OK\n-|-\n茶|✅")).toBe("名前 | OK\n茶 | ✅");
  });

  it("keeps the bars of a formula, and a spoiler hidden", () => {
    expect(textOf("| f | at 0 |\n|-|-|\n| $|x|$ | 0 |")).toContain("$|x|$  0");
    expect(spansOf("| a |\n|-|\n| \\|\\|yes\\|\\| |")).toContain("spoiler:yes");
  });

  it("keeps surplus cells, pipes within cells and the sentence below", () => {
    expect(textOf("|a|\n|-|\n|`b|c`|d\\|e|\nDone.")).toBe("a\n---  ---\nb|c  d|e\n\nDone.");
  });
});
