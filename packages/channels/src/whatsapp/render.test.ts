import { expect, it } from "vitest";
import { parseMarkdown } from "../text/markdown.ts";
import { markUp } from "../text/marks.ts";
import { plainText } from "../text/rich-text.ts";
import { splitToFit } from "./render.ts";

const render = (source: string, max = 4096) => splitToFit(parseMarkdown(source), max).map(markUp);

it.each([
  ["***today***", "*_today_*"],
  ["# Plan\n\n~~old~~ **`new`**", "*Plan*\n\n~old~ *`new`*"],
  ["**one\ntwo**", "*one*\n*two*"],
  ["un**believ**able", "unbelievable"],
  ["* milk\n* eggs", "• milk\n• eggs"],
  ["[notes](https://b.co/a_b_c)", "notes (https://b.co/a_b_c)"],
  ["> **a**\n> b\n\nc", "> *a*\n> b\n\nc"],
  ["```js\nlet a = b * c;\n  d();\n```", "```let a = b * c;\n  d();```"],
  ["``a ` b``", "a ` b"],
])("writes %j as %j", (source, wire) => {
  expect(render(source)).toEqual([wire]);
});

it("counts markers towards the limit, and closes them in each piece", () => {
  const pieces = render("**ab** ".repeat(1000));
  expect(pieces).toHaveLength(2);
  expect(Math.max(...pieces.map(({ length }) => length))).toBeLessThanOrEqual(4096);
  expect(pieces.join(" ")).toBe("*ab* ".repeat(1000).trim());
  expect(render("**aaa bbb ccc**", 10)).toEqual(["*aaa bbb*", "*ccc*"]);
});

it("counts an emoji as two units, and never cuts one", () => {
  expect(splitToFit(plainText("😀".repeat(2049)), 4096).map(({ text }) => text.length)).toEqual([4096, 2]);
});
