import fc from "fast-check";
import { expect, it } from "vitest";
import { plainText } from "./rich-text.ts";
import { splitText } from "./split.ts";

const split = (text: string, maxLength: number, unit: "codePoint" | "utf16" = "codePoint") =>
  splitText(plainText(text), { maxLength, unit }).map((part) => part.text);

it("prefers a paragraph, then a line, then a word", () => {
  expect(split("one\n\ntwo\nthree four", 16)).toEqual(["one", "two\nthree four"]);
  expect(split("one two\nthree four", 16)).toEqual(["one two", "three four"]);
  expect(split("one two three four", 16)).toEqual(["one two three", "four"]);
  expect(split("你好世界。再见世界。", 7)).toEqual(["你好世界。", "再见世界。"]);
});

it("makes no tiny part before a paragraph that must be cut anyway", () => {
  expect(split("a\n\nbbb ccc ddd eee", 12)).toEqual(["a\n\nbbb ccc", "ddd eee"]);
});

it("keeps graphemes whole unless one is longer than a part", () => {
  expect(split("🇵🇹🇧🇷🇯🇵", 3)).toEqual(["🇵🇹", "🇧🇷", "🇯🇵"]);
  expect(split("ab👩‍💻", 4)).toEqual(["ab", "👩‍💻"]);
  expect(split("👩‍💻", 4, "utf16")).toEqual(["👩‍", "💻"]);
});

it("carries formatting into the next part", () => {
  const parts = splitText(
    { text: "one two three", spans: [{ type: "link", url: "u", start: 4, end: 13 }] },
    { maxLength: 8, unit: "utf16" },
  );
  expect(parts).toEqual([
    { text: "one two", spans: [{ type: "link", url: "u", start: 4, end: 7 }] },
    { text: "three", spans: [{ type: "link", url: "u", start: 0, end: 5 }] },
  ]);
});

it("ends no part within a grapheme, even after a full stop, and loses nothing", () => {
  const unit = fc.constantFrom("a", "文", "e\u0301", "。", "。\u0301", "，\ufe0f", "👩‍💻", "🇵🇹", "1️⃣");
  const units = fc.array(unit, { maxLength: 30, size: "max" });
  const property = fc.property(units, fc.integer({ min: 5, max: 12 }), (graphemes, max) => {
    const parts = split(graphemes.join(""), max, "utf16");
    expect(parts.flatMap((part) => Array.from(new Intl.Segmenter().segment(part), (it) => it.segment))).toEqual(
      graphemes,
    );
    expect(parts.filter(({ length }) => length > max)).toEqual([]);
  });
  fc.assert(property, { seed: 1 });
});
