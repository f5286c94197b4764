import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatText } from "./format.ts";

const entity = (type, offset, length, rest = {}) => ({ type, offset, length, ...rest });
const link = (offset, length, url = "https://example.com/") => entity("text_link", offset, length, { url });
const format = (text, ...entities) => formatText(text, entities, "");

test("trims, removes and replaces characters even in code, and entities move along", () => {
  expect(format(" \n a\r\n\tb\u2028\u202e\0c ", entity("pre", 0, 9), entity("bold", 10, 2))).toEqual({
    text: "a\n b c",
    entities: [entity("pre", 0, 4), entity("bold", 4, 2)],
  });
});

test.each([
  [entity("bold", 1, 2), "entity begins in a middle of a UTF-16 symbol at byte offset 4"],
  [entity("bold", 0, 1), "entity beginning at UTF-16 offset 0 ends in a middle of a UTF-16 symbol at byte offset 4"],
  [entity("bold", 3, 5), "entity beginning at UTF-16 offset 3 ends after the end of the text at UTF-16 offset 8"],
  [entity("bold", -1, 2), "receive an entity with incorrect offset -1"],
  [entity("heading", 3, 4), "can't parse MessageEntity: Unsupported type specified"],
  [entity("text_link", 3, 4), `can't parse MessageEntity: Can't find field "url"`],
  [link(3, 4, "/a"), "entity URL '/a' is invalid: URL host is empty"],
  [link(3, 4, "#a"), "entity URL '#a' is invalid: URL host is empty"],
  [link(3, 4, "docs/plan.md"), "entity URL 'docs/plan.md' is invalid: Wrong HTTP URL"],
  [link(3, 4, "http://localhost:80/"), "entity URL 'http://localhost:80/' is invalid: Wrong HTTP URL"],
  [link(3, 4, "ftp://example.com"), "entity URL 'ftp://example.com' is invalid: Unsupported URL protocol"],
])("refuses %j", (bad, reason) => {
  expect(() => format("🎉 paid", entity("italic", 0, 2), bad)).toThrow(`Bad Request: ${reason}`);
});

test.each([
  ["app.ts", "http://app.ts/"],
  ["mailto:ada@example.com", "http://mailto:ada@example.com/"],
  ["https://example.com/a?b", "https://example.com/a?b"],
])("stores a link to %s as %s", (given, stored) => {
  expect(format("here", link(0, 4, given)).entities).toEqual([link(0, 4, stored)]);
});

test("keeps the first 100 entities and silently drops the rest", () => {
  const entities = Array.from({ length: 120 }, (_, index) => entity("bold", index * 2, 1));
  expect(format("a ".repeat(120), ...entities).entities).toEqual(entities.slice(0, 100));
});

test("entities may take about 9,500 bytes, URLs included", () => {
  const links = Array.from({ length: 10 }, (_, index) => link(index, 1, `https://example.com/${"a".repeat(980)}`));
  expect(format("0123456789", ...links.slice(1)).entities).toHaveLength(9);
  expect(() => format("0123456789", ...links)).toThrow("Bad Request: ENTITIES_TOO_LONG");
});

describe("overlaps are repaired silently", () => {
  test.each([
    [
      "code splits surrounding bold",
      [entity("bold", 0, 9), entity("code", 3, 3)],
      [entity("bold", 0, 3), entity("code", 3, 3), entity("bold", 6, 3)],
    ],
    ["code beats a link with the same range", [link(0, 3), entity("code", 0, 3)], [entity("code", 0, 3)]],
    ["code loses to a longer link", [entity("code", 0, 3), link(0, 4)], [link(0, 4)]],
    ["quotes do not nest", [entity("blockquote", 0, 9), entity("blockquote", 2, 3)], [entity("blockquote", 0, 9)]],
    [
      "a style that partly overlaps another is split",
      [entity("bold", 0, 5), entity("italic", 3, 5)],
      [entity("bold", 0, 5), entity("italic", 3, 2), entity("italic", 5, 3)],
    ],
  ])("%s", (_name, given, stored) => {
    expect(format("012345678", ...given).entities).toEqual(stored);
  });

  test("whatever is given, what is stored nests, outermost first", () => {
    const type = fc.constantFrom("bold", "italic", "underline", "spoiler", "code", "pre", "blockquote", "text_link");
    const anyEntity = fc.record({ type, offset: fc.nat(10), length: fc.nat(10), url: fc.constant("a.b") });
    fc.assert(
      fc.property(fc.array(anyEntity), (given) => {
        const { entities = [] } = format("x".repeat(20), ...given);
        for (const [index, { offset, length }] of entities.entries()) {
          for (const later of entities.slice(index + 1)) {
            const isInside = later.offset >= offset && later.offset + later.length <= offset + length;
            expect(isInside || later.offset >= offset + length).toBe(true);
          }
        }
      }),
      { numRuns: 2000 },
    );
  });
});
