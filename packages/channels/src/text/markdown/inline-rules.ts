import type { StateInline } from "markdown-it";
import { findVerbatim } from "./verbatim.ts";

const MARKERS = new Set(Array.from("\n!*<[\\]_`~|", (character) => character.charCodeAt(0)));
const BAR = "|".charCodeAt(0);

const verbatimOf = new WeakMap<StateInline, Uint8Array>();

/** Takes text up to the next character that may be markup. */
export function textRule(state: StateInline, silent: boolean): boolean {
  const verbatim = verbatimOf.get(state) ?? findVerbatim(state.src);
  verbatimOf.set(state, verbatim);
  let end = state.pos;
  while (end < state.posMax && (verbatim[end] || !MARKERS.has(state.src.charCodeAt(end)))) end++;
  if (end === state.pos) return false;
  if (!silent) state.pending += state.src.slice(state.pos, end);
  state.pos = end;
  return true;
}

/** Notes a `||` for markdown-it to pair up, as it does `~~`. */
export function spoilerRule(state: StateInline, silent: boolean): boolean {
  if (silent || !state.src.startsWith("||", state.pos)) return false;
  const { length, can_open: open, can_close: close } = state.scanDelims(state.pos, true);
  state.push("text", "", 0).content = "|".repeat(length);
  if (length === 2)
    state.delimiters.push({ marker: BAR, length: 0, token: state.tokens.length - 1, end: -1, open, close });
  state.pos += length;
  return true;
}

/** Turns the bars that were paired into a spoiler's opening and closing tokens. */
export function markSpoilers({ tokens, tokens_meta, delimiters: outermost }: StateInline): void {
  for (const delimiters of [outermost, ...tokens_meta.map((meta) => meta?.delimiters ?? [])]) {
    for (const { marker, token, end } of delimiters) {
      const closing = marker === BAR && delimiters[end];
      if (!closing) continue;
      Object.assign(tokens[token] ?? {}, { type: "spoiler_open", tag: "spoiler", nesting: 1, content: "" });
      Object.assign(tokens[closing.token] ?? {}, { type: "spoiler_close", tag: "spoiler", nesting: -1, content: "" });
    }
  }
}
