// Finds the stretches of a text that only look like markup: formulas, paths, regular expressions, globs, names and
// emoticons. No marker within one means anything. Where it is unclear, the characters are kept.
import { CJK } from "./delimiters.ts";

/** Passed over, so that a formula is not seen between two code spans. */
const CODE_SPAN = /(?<code>`+[^`]*`+)/u;

const FORMULAS = [
  /\$\$(?:[^$]|\$(?!\$)){1,4000}?\$\$/u,
  // Two prices make no formula: its closing sign follows no space, and no word touches its outside.
  /(?<![\p{L}\p{N}\\])\$(?![\s$]|\d[\d.,]{0,20}[*_~]{1,3}(?![\w(]))[^$`\n]{1,400}(?<![\s\\])\$(?![\p{L}\p{N}])/u,
  /\\\((?:(?!\\[()])[^`]){1,4000}\\\)/u,
  // `\[Your name\]` is an escaped placeholder.
  /\\\[(?!(?:\d+|\p{L}{2}[\p{L}\p{N} .,'’-]*)\\\])(?:(?!\\[[\]])[^`]){1,4000}\\\]/u,
  /\\begin\{(?<environment>[a-z]{1,20}\*?)\}(?:(?!\\begin\{\k<environment>)[^`]){1,4000}?\\end\{\k<environment>\}/u,
  // Norms: ||x||, ||a - b||, ||Ax|| = 1.
  /\|\|(?:[a-z]\|\||\w{1,2} ?[-+] ?[a-z]\w?\|\||[^|\n]{1,40}\|\|(?= ?[=≤≥<>^²]|_[\d{]))/u,
];

/** Words in bold show that the dollar signs around them are prices or price ratings. */
const BOLD_WORDS = /(?<![\w)])\*\*\p{L}{2}[^*]{0,200}\*\*/u;
/** It`s */
const APOSTROPHE = /(?<=\p{L})`(?:s|t|m|d|ll|re|ve)(?![\p{L}`_(.])/u;

const NAMES = [
  // _id, *args, foo_*_bar, *#06#, LIKE '_a_'
  /(?<![\w*])(?:_id(?![\w*])|\*{1,2}(?:kw)?args(?![\w*]))|(?<=\w)_\*_(?=\w)|(?<!\*)\*#\d{2}[\d*#]{0,20}|'[%_][\w%]{1,60}'/u,
  // __init__, __FILE__, _a_b_
  /(?<![\p{L}\p{N}_])(?:__(?:[a-z][a-z\d_]{1,60}|[A-Z][A-Z\d_]{1,60})__|_[a-z\d]{1,40}_\w{1,60}_)(?![\p{L}\p{N}_])/u,
  // handlers[0](event.id)
  /(?<=[\w\])])\[[^\][\s]{1,60}\]\((?![a-z]+:)/u,
  // A link's target would lose its backslashes.
  /\]\([^\s()\\]{0,200}\\/u,
];

const GLOBS = [
  /(?<![\w*])\*\*\/[\w./-]{1,200}\/\*\*(?!\*)/u,
  /(?<![\w*])\*[\w-]{1,60}\*\.(?=[a-z*])/u,
  /(?<quote>["'])\*{1,2}[\w.-]{0,60}\*?\k<quote>/u,
];

/** ^_^, -_-, *_*, >_<, (*^_^*) and the shrug. */
const EMOTICONS = [
  /\\?_\([^\s()]{1,3}\)_\//u,
  /(?<=\()\*[^\s\w()*][^\s()*]{0,4}\*(?=\))/u,
  /(?<eye>[^\s\p{L}\p{N}_])_{1,4}\k<eye>|>_{1,4}<|(?<!\*)\*[.^-]\*(?!\*)/u,
];

/** "Escape it with \* to match": the words are about the escape itself. */
const QUOTED_ESCAPE = /(?<=\p{L}{2} )\\[*_](?= \p{L}{2})/u;

const PATTERNS = new RegExp(
  [APOSTROPHE, CODE_SPAN, ...FORMULAS, ...NAMES, ...GLOBS, ...EMOTICONS, QUOTED_ESCAPE]
    .map(({ source }) => source)
    .join("|"),
  "gu",
);

/** Scripts without spaces end a word too, or one path would switch off a whole sentence's markup. */
const WORD = new RegExp(`(?:(?!${CJK.source})[^\\s\`])+\`?`, "gu");
/** Backslashes that a writer puts in only to switch markup off. */
const ESCAPES = /\\[*_`~#[\]]|\\\$(?=\d)/g;
/** The same for a list or a quote, at the start of a line. */
const BLOCK_ESCAPE = /^(?:\\[-+>]|\d+\\[.)]$)/;
/** Signs that even those belong to a path or a pattern: `C:\_old`, `.\_old`, `logs\*.txt`, `^\*+`. */
const PATH_OR_PATTERN = /(?<![a-z])[a-z]:\\|(?<!\w)\.\\|%\\|(?:^|\w)\\\*\.|\\\*[+?{]|^\^|^'|\/\\/i;
const MARKS_BEFORE = "*_~|([\"'";
const MARKS_AFTER = "*_~|`)]\"'.,:;!?";

/** For each character of a paragraph's source, whether it is to be shown as written. */
export function findVerbatim(source: string): Uint8Array {
  const verbatim = new Uint8Array(source.length);
  for (const { 0: found, index, groups } of source.matchAll(PATTERNS)) {
    if (groups?.code || (found.startsWith("$") && BOLD_WORDS.test(found))) continue;
    verbatim.fill(1, index, index + found.length);
  }
  if (!source.includes("\\")) return verbatim;

  for (const { 0: word, index } of source.matchAll(WORD)) {
    if (!word.includes("\\")) continue;
    const startsLine = index === 0 || source[index - 1] === "\n";
    const rest = startsLine ? word.replace(BLOCK_ESCAPE, "") : word;
    if (!rest.replace(ESCAPES, "").includes("\\") && !PATH_OR_PATTERN.test(word)) continue;
    // The marks around it may still be markup, as in **C:\temp**.
    let [start, end] = [0, word.length];
    while (MARKS_BEFORE.includes(word.charAt(start))) start++;
    while (MARKS_AFTER.includes(word.charAt(end - 1))) end--;
    verbatim.fill(1, index + start, index + end);
  }
  return verbatim;
}
