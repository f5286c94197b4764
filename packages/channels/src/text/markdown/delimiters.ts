import type { StateInline } from "markdown-it";

const CJK = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{scx=Thai}\u3000-\u303f\uff00-\uffef]/u;

/** Runs of markers that are part of the text, by what stands before the run and what starts with it. */
const LITERAL_RUNS: [before: RegExp, from: RegExp][] = [
  [/[a-z\d]$/i, /^\*[a-z\d]/i], // 2*3*4
  [/\d$/, /^\*\*\d/], // 2**8
  [/\/$/, /^(\*\*\/|\*\.\w)/], // src/**/*.ts
];
/** Underscores that start a name: `https://example.com/_next_/`, `self.__dict__`, `__init__.py`. */
const NAME_STARTS: [before: RegExp, from: RegExp][] = [
  [/[/=.]$/, /^_+[a-z\d]/i],
  [/(?:)/, /^__[a-z]+__(\.[a-z]|\()/],
];

/** CommonMark's rules for where emphasis starts and ends, bent towards what the writer meant. */
export function withForgivingDelimiters(State: typeof StateInline): typeof StateInline {
  return class extends State {
    override scanDelims(start: number, canSplitWord: boolean) {
      const run = super.scanDelims(start, canSplitWord);
      const before = this.src.slice(Math.max(0, start - 2), start);
      const from = this.src.slice(start, start + 24);
      const matches = (rule: [RegExp, RegExp]) => rule[0].test(before) && rule[1].test(from);
      if (!canSplitWord) return NAME_STARTS.some(matches) ? { ...run, can_open: false } : run;
      if (LITERAL_RUNS.some(matches)) return { ...run, can_open: false, can_close: false };

      const after = this.src.slice(start + run.length, Math.min(this.posMax, start + run.length + 2));
      // CommonMark wants a space outside `**「this」**`, which these scripts never have.
      if (CJK.test(before + after)) {
        run.can_open ||= /^[^\s\p{Pe}\p{Pf}，。、]/u.test(after);
        run.can_close ||= /[^\s\p{Ps}\p{Pi}]$/u.test(before);
      }
      // **Note:**text
      if (run.length > 1 && /\p{L}[:.!?]$/u.test(before)) run.can_close = true;
      return run;
    }
  };
}
