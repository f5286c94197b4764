import type { StateInline } from "markdown-it";

export const CJK = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{scx=Thai}\u3000-\u303f\uff00-\uffef]/u;

/** What stands before a run of markers, and what starts with the run. */
type Rule = [before: RegExp, from: RegExp];

/** Runs that are part of the text. */
const LITERAL: Rule[] = [
  [/[a-z\d]$/i, /^\*[a-z\d]/i], // 2*3*4
  [/\d$/, /^\*\*\d/], // 2**8
  [/\/$/, /^(\*\*\/|\*\.\w)/], // src/**/*.ts
];

/** Runs that may end a style but start none. */
const NO_OPENER: Rule[] = [
  [/[)\]}^\\=+%$#@&]$/, /^[*_](?![*_])/], // (a+b)*(c+d), a^*, x=_y
  [/[.:,;!?/<-]$/, /^[*_~|]+[^\p{L}\p{N}\p{Sc}*_~|`["“(]/u], // :*), 555-***-1234
  [/\*-$/, /^\*/], // ****-**12
  [/[./]$/, /^(\*(?!\*)|_)/], // .*foo, /_next, self._cache
  [/(?:)/, /^(\*[./)\],]|\*\*[)\]]|_[)\],]|__[a-z]+__[.(])/], // *.txt, count(*), f(_, x), __x__()
  // Within a word, a style ends in that same word: un**believ**able, but not x**2 or f**k.
  [/[\p{L}\p{N})\]]$/u, /^(\*\*+(?!\*|\p{L}+\*\*)|~~(?!\p{L}+~~)|\|\|)/u],
];

/** CommonMark's rules for where emphasis starts and ends, bent towards what the writer meant. */
export function withForgivingDelimiters(State: typeof StateInline): typeof StateInline {
  return class extends State {
    override scanDelims(start: number, canSplitWord: boolean) {
      const run = super.scanDelims(start, canSplitWord);
      const before = this.src.slice(Math.max(0, start - 2), start);
      const from = this.src.slice(start, start + 32);
      const matches = (rule: Rule) => rule[0].test(before) && rule[1].test(from);
      if (LITERAL.some(matches)) return { ...run, can_open: false, can_close: false };

      const after = this.src.slice(start + run.length, Math.min(this.posMax, start + run.length + 2));
      // CommonMark wants a space outside `**「this」**`, which these scripts never have.
      if (canSplitWord && CJK.test(before + after)) {
        run.can_open ||= /^[^\s\p{Pe}\p{Pf}，。、]/u.test(after);
        run.can_close ||= /[^\s\p{Ps}\p{Pi}]$/u.test(before);
      } else if (NO_OPENER.some(matches)) run.can_open = false;
      // **Note:**text
      if (canSplitWord && run.length > 1 && /\p{L}[:.!?]$/u.test(before)) run.can_close = true;
      return run;
    }
  };
}
