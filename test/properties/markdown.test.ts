import fc from "fast-check";
import { expect, it } from "vitest";
import { readFormatting } from "../../apps/simulator/src/graph/formatting.ts";
import { countCodePoints, formatText, isBlank } from "../../apps/simulator/src/text/format.ts";
import { WORST_MARKDOWN } from "../../bench/support/worst-markdown.ts";
import { planContent } from "../../packages/channels/src/imessage/plan.ts";
import { renderText, type TextPiece } from "../../packages/channels/src/telegram/render.ts";
import { parseMarkdown } from "../../packages/channels/src/text/markdown.ts";
import { markUp, shieldMarks } from "../../packages/channels/src/text/marks.ts";
import { plainText } from "../../packages/channels/src/text/rich-text.ts";
import { splitToFit } from "../../packages/channels/src/whatsapp/render.ts";
import { AS_WRITTEN } from "../support/as-written.ts";

const RUNS = { seed: 20_260, numRuns: 150 };

const MARKUP = [
  ..."* ** *** _ __ ~~ || $ $$ ` `` [ ] ![ ( ) < > | \\ # &amp; &#8238; <br> ]( ](/) [^]".split(" "),
  ...[" ", " ", "\t", "\n", "\n", "\n\n", "\r\n", "\n> ", "\n- ", "\n  - ", "\n1. ", "\n- [ ] ", "\n# ", "\n    "],
  ...["\n```\n", "\n~~~\n", "\n---\n", "\n|-|-|\n", "\n[^]: ", "\n[%]: ", "[%]"],
];
const LINK_ENDS = ["](https://a.bc)", "](http://ü.de/é)", "](mailto:a@b.c)", `](https://a.bc/${"x".repeat(3000)})`];
const AWKWARD = [
  "\0",
  "\x07",
  "\r",
  "\u2028",
  "\u202e",
  "\u200b",
  "\u00a0",
  "\ufeff",
  "\ud83d",
  "\ude00",
  "👩‍💻",
  "。",
];

const join = (units: fc.Arbitrary<string>, maxLength: number) =>
  fc.array(units, { maxLength, size: "max" }).map((all) => all.join(""));
const unicode = fc.oneof(
  fc.constantFrom(...AWKWARD, " ", "\n", "a"),
  fc.string({ unit: "binary", maxLength: 4 }),
  fc.string({ unit: "grapheme", maxLength: 4 }),
);
const { styled } = fc.letrec<{ styled: string; wrapped: string }>((tie) => ({
  styled: fc.oneof({ maxDepth: 4 }, fc.constantFrom("a", "b c", "🎉", "`d`", "文"), tie("wrapped"), tie("wrapped")),
  wrapped: fc
    .tuple(fc.constantFrom("*", "**", "_", "__", "~~", "||", ...LINK_ENDS), join(tie("styled"), 3))
    .map(([mark, inner]) => (mark.startsWith("]") ? "[" : mark) + inner + mark),
}));
const markdown = fc
  .tuple(join(fc.oneof(fc.constantFrom(...MARKUP), styled, unicode), 30), fc.constantFrom(1, 1, 1, 12))
  .map(([source, times]) => source.repeat(times));
const maxCharacters = fc.constantFrom(9, 60, 1024, 4096);

const visible = (text: string) => text.toWellFormed().replace(/[\s\p{Cc}\u200b-\u200f\u202a-\u202e]/gu, "");
const shown = (pieces: TextPiece[]) => visible(pieces.map((piece) => piece.text).join(""));

/** The ranges of each format, with those that touch joined, as they look to a reader. */
function appearance({ entities = [] }: TextPiece) {
  const ranges: Record<string, number[]> = {};
  for (const { offset, length, ...format } of entities) {
    // Telegram puts a slash after a bare host.
    const key = Object.values(format).join().replace(/\/$/, "");
    const edges = ranges[key] ?? [];
    if (edges.at(-1) === offset) edges.splice(-1, 1, offset + length);
    else edges.push(offset, offset + length);
    ranges[key] = edges;
  }
  return ranges;
}

function expectAcceptedUnchanged(pieces: TextPiece[], max: number): void {
  for (const piece of pieces) {
    const stored = formatText(piece.text, piece.entities, "");
    expect([stored.text, appearance(stored)]).toEqual([piece.text, appearance(piece)]);
    expect(!isBlank(piece.text) && countCodePoints(piece.text) <= max).toBe(true);
    expect(piece.entities?.length ?? 0).toBeLessThanOrEqual(100);
  }
}

it("renders any markdown to pieces that Telegram accepts and leaves unchanged", () => {
  const property = fc.property(markdown, maxCharacters, (source, max) => {
    expectAcceptedUnchanged(renderText(parseMarkdown(source), max), max);
  });
  fc.assert(property, RUNS);
});

it("sends any plain text whole, and in one piece if it fits", () => {
  const property = fc.property(join(unicode, 80), maxCharacters, (text, max) => {
    const pieces = renderText(plainText(text), max);
    expectAcceptedUnchanged(pieces, max);
    expect(shown(pieces)).toBe(visible(text));
    if ([...text].length <= max) expect(pieces.length).toBeLessThanOrEqual(1);
  });
  fc.assert(property, RUNS);
});

it("neither loses nor repeats a character of the parsed text", () => {
  const property = fc.property(markdown, maxCharacters, (source, max) => {
    const { text, spans } = parseMarkdown(source);
    // A link that is spelled out adds its target.
    const pieces = renderText({ text, spans: spans.filter((span) => span.type !== "link") }, max);
    expect(shown(pieces)).toBe(visible(text));
    if ([...text].length <= max) expect(pieces.length).toBeLessThanOrEqual(1);
  });
  fc.assert(property, RUNS);
});

it("renders any markdown for WhatsApp within the limit, adding only markers", () => {
  const bare = (text: string) => visible(text).replace(/[*_~`>|]/g, "");
  const property = fc.property(markdown, fc.constantFrom(60, 1024), (source, max) => {
    const { text, spans } = parseMarkdown(source);
    const pieces = splitToFit({ text, spans: spans.filter((span) => span.type !== "link") }, max).map(markUp);
    expect(pieces.filter((piece) => piece.length > max || !piece.isWellFormed())).toEqual([]);
    expect(bare(pieces.join(""))).toBe(bare(text));
  });
  fc.assert(property, RUNS);
});

it("renders any markdown for iMessage in whole characters, adding only marks and the targets of links", () => {
  const bare = (text: string) => visible(text).replace(/[~“”|]/g, "");
  const unlinked = (source: string) => {
    const { text, spans } = parseMarkdown(source);
    return { text, spans: spans.filter((span) => span.type !== "link") };
  };
  const render = (text: string, parse) =>
    planContent({ type: "text", text, format: "markdown" }, { markdown: parse, state: {} }, true).parts.map(
      ({ fields }) => fields.message,
    );
  const property = fc.property(markdown, (source) => {
    const { text } = parseMarkdown(source);
    fc.pre(!isBlank(text));
    expect(render(source, parseMarkdown).filter((piece) => isBlank(piece) || !piece.isWellFormed())).toEqual([]);
    expect(bare(render(source, unlinked).join(""))).toBe(bare(text));
  });
  fc.assert(property, RUNS);
});

it("shows every word of the source once, whatever markup surrounds it", () => {
  const skeleton = join(fc.constantFrom(...MARKUP, ...Array(20).fill("W"), "](W)", '](W "W")'), 60);
  const property = fc.property(skeleton, maxCharacters, (template, max) => {
    const words: string[] = [];
    const source = template.replaceAll("W", () => {
      words.push(String.fromCodePoint((words.length % 2 ? 0x4e00 : 0x10400) + words.length));
      return words.at(-1) ?? "";
    });
    const text = shown(renderText(parseMarkdown(source), max));
    // A table's header and a reference's target are repeated by design.
    const mayRepeat = /\|-\||\]: /.test(source);
    for (const word of words) {
      const count = text.split(word).length - 1;
      expect(mayRepeat ? Math.min(count, 1) : count, word).toBe(1);
    }
  });
  fc.assert(property, { ...RUNS, numRuns: RUNS.numRuns * 10 });
});

const count = (text, character) => text.split(character).length - 1;

it("drops from a line only the marks of a style that it shows, and a backslash that escapes a mark", () => {
  const line = join(fc.constantFrom(..."ab12  \\\\**__~~||``$$^(){}[]<>=+-/.,:;!?#%&@\"'", "**", "__", "~~", "||"), 24);
  const marksOf = { bold: "*_", italic: "*_", strikethrough: "~", spoiler: "|", code: "`", link: "[]()<>!\"'" };
  const property = fc.property(line, (written) => {
    const source = `a ${written}`;
    const { text, spans } = parseMarkdown(source);
    const kept = text + spans.map((span) => span.url ?? "").join("");
    const mayGo = ` \\${spans.map(({ type }) => marksOf[type]).join("")}`;
    const gone = [...new Set(source)].filter((it) => !mayGo.includes(it) && count(kept, it) < count(source, it));
    expect(gone).toEqual([]);
    const escapes = source.match(/\\[*_`~#[\]]|\\\$\d/g) ?? [];
    expect(count(source, "\\") - count(kept, "\\")).toBeLessThanOrEqual(escapes.length);
  });
  fc.assert(property, { ...RUNS, numRuns: RUNS.numRuns * 40 });
});

it("shows paths, patterns, formulas, globs, names and emoticons as written, whatever stands around them", () => {
  const sentence = fc.tuple(
    fc.constantFrom("", "- ", "> ", "## ", "1. "),
    fc.array(fc.tuple(fc.constantFrom(...AS_WRITTEN), fc.constantFrom("so", "**so**", "*so*", "`so`", "~~so~~")), {
      minLength: 1,
      maxLength: 4,
    }),
  );
  const property = fc.property(sentence, ([block, pairs]) => {
    const rich = parseMarkdown(`${block}Try ${pairs.flat().join(" ")}`);
    const expected = `Try ${pairs.map(([written]) => `${written} so`).join(" ")}`;
    expect(rich.text).toContain(expected);
    const onWhatsApp = splitToFit(shieldMarks(rich), 4096).map((piece) => readFormatting(markUp(piece)).text);
    expect(onWhatsApp.join()).toContain(expected);
  });
  fc.assert(property, { ...RUNS, numRuns: RUNS.numRuns * 10 });
});

it.each(Object.keys(WORST_MARKDOWN))("keeps %s acceptable and in proportion to the source", (name) => {
  const source = WORST_MARKDOWN[name] ?? "";
  const pieces = renderText(parseMarkdown(source), 4096);
  expectAcceptedUnchanged([...pieces.slice(0, 2), ...pieces.slice(-1)], 4096);
  const urls = pieces.flatMap(({ entities = [] }) => entities.map((entity) => ("url" in entity ? entity.url : "")));
  expect([...pieces.map((piece) => piece.text), ...urls].join("").length).toBeLessThan(5 * source.length);
});
