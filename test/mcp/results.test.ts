import { expect, test } from "vitest";
import { toResult } from "../../apps/api/src/mcp/results.ts";

test("a result's text spells out what could steer a terminal or reorder a line, and keeps its value", () => {
  const answer = { text: "a\u009b2J\u007f\u202eb\u2066 שלום" };
  const [{ text }] = toResult(answer).content;
  expect(text).toBe('{"text":"a\\u009b2J\\u007f\\u202eb\\u2066 שלום"}');
  expect(JSON.parse(text)).toEqual(answer);
});
