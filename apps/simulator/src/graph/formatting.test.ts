import { expect, test } from "vitest";
import { readFormatting } from "./formatting.ts";

test.each([
  ["*_today_*", "today", ["bold 0 5", "italic 0 5"]],
  ["😀 ~no~, `a*b*`", "😀 no, a*b*", ["strikethrough 3 2", "code 7 4"]],
  ["```a\n*b*```", "a\n*b*", ["pre 0 5"]],
  ["> *a*\n> b\nc", "a\nb\nc", ["blockquote 0 3", "bold 0 1"]],
  ["**twice**", "*twice*", ["bold 1 5"]],
  ["snake_case_name, 2 * 3 * 4, *a\nb*", "snake_case_name, 2 * 3 * 4, *a\nb*", []],
  ["https://example.com/_a_/", "https://example.com/_a_/", []],
])("reads %j", (raw, text, entities) => {
  const read = readFormatting(raw);
  expect(read.text).toBe(text);
  expect(read.entities?.map(({ type, offset, length }) => `${type} ${offset} ${length}`) ?? []).toEqual(entities);
});
