import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson, storable } from "./json.ts";
import { MAX_JSON_DEPTH } from "./limits.ts";

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

function refusalOf(source) {
  try {
    return { accepted: parseJson(source) };
  } catch (error) {
    return error.refusal;
  }
}

test("ordinary JSON is read as JSON.parse reads it", () => {
  const property = fc.property(fc.json({ maxDepth: 5, stringUnit: "grapheme" }), (source) => {
    expect(parseJson(source)).toEqual(JSON.parse(source));
  });
  fc.assert(property, { seed: 1 });
});

test("a byte order mark is skipped", () => {
  expect(parseJson('\uFEFF{"a":1}')).toEqual({ a: 1 });
});

test.each([
  [String.raw`"a\u0000b"`, "a\uFFFDb"],
  [String.raw`"\ud83d"`, "\uFFFD"],
  [String.raw`"\uDC00"`, "\uFFFD"],
  [String.raw`{"k\u0000":[{"v":"\udfff"},1,null]}`, { "k\uFFFD": [{ v: "\uFFFD" }, 1, null] }],
  [String.raw`"\ud83d\ude00"`, "😀"],
  [String.raw`"\\u0000"`, String.raw`\u0000`],
])("%s is read as something that Postgres can store", (source, value) => {
  expect(parseJson(source)).toEqual(value);
});

test("a key named __proto__ stays a key in a storable copy", () => {
  const copy = storable(JSON.parse('{"__proto__":{"admin":true}}'));
  expect(Object.keys(copy)).toEqual(["__proto__"]);
  expect(copy.admin).toBeUndefined();
});

test("nesting is allowed up to the limit", () => {
  expect(JSON.stringify(parseJson(nested(MAX_JSON_DEPTH)))).toBe(nested(MAX_JSON_DEPTH));
  for (const depth of [MAX_JSON_DEPTH + 1, 100_000]) {
    expect(refusalOf(nested(depth))).toMatchObject({ param: "body", message: expect.stringContaining("nested") });
  }
});

test("brackets in strings and side by side are not nesting, and a closing backslash hides none", () => {
  const flat = [`"${"[".repeat(100)}`, ...Array(100).fill({})];
  expect(parseJson(JSON.stringify(flat))).toEqual(flat);
  expect(refusalOf(String.raw`["\\",${nested(MAX_JSON_DEPTH)}]`).message).toContain("nested");
});

test.each(["", "hunter2", '{"token":hunter2}', '{"token":"hunter2",}'])(
  "%j is refused without being quoted",
  (source) => {
    const refusal = refusalOf(source);
    expect(refusal).toMatchObject({ type: "invalid_request", message: expect.stringContaining("not valid JSON") });
    expect(JSON.stringify(refusal)).not.toContain("hunter2");
  },
);

test.each([
  ["'{content:Hi}'", "shell"],
  ["{content:Hi}", "double quotes"],
  ["{'content': 'Hi'}", "double quotes"],
  ["{“content”: “Hi”}", "double quotes"],
  ["content=Hi", "form"],
])("the hint for %s names the cause", (source, cause) => {
  expect(refusalOf(source).hint).toContain(cause);
});

test("a refusal says where the JSON broke", () => {
  expect(refusalOf('{"a":1,}').message).toContain("at character 7");
});
