/** Leaves room in Telegram's 4,096 for what rendering adds. */
const MAX_UNITS = 3500;
/** How much more is dropped so that the tail starts with a whole line. */
const LINE_SLACK = 500;

const FENCE = /^[ \t]*(`{3,}|~{3,})(.*)$/gm;

/** The end of a growing text. What falls off is read once, so a draft costs the same however long the text is. */
export class Tail {
  readonly #isMarkdown: boolean;
  #kept = "";
  #isCut = false;
  /** The marks of a code fence that opened in what was dropped, and is still open. */
  #fence = "";

  constructor(isMarkdown: boolean) {
    this.#isMarkdown = isMarkdown;
  }

  add(piece: string): void {
    this.#kept += piece;
  }

  read(): string {
    if (this.#kept.length > MAX_UNITS) this.#drop(this.#kept.length - MAX_UNITS);
    if (!this.#isCut) return this.#kept;
    return `…\n${this.#fence && `${this.#fence}\n`}${this.#kept}`;
  }

  #drop(units: number): void {
    const lineEnd = this.#kept.slice(units, units + LINE_SLACK).indexOf("\n");
    const splitsPair = (this.#kept.codePointAt(units - 1) ?? 0) > 0xffff;
    const cut = units + (lineEnd >= 0 ? lineEnd + 1 : Number(splitsPair));
    if (this.#isMarkdown) this.#followFences(this.#kept.slice(0, cut));
    this.#kept = this.#kept.slice(cut);
    this.#isCut = true;
  }

  #followFences(dropped: string): void {
    for (const [, marks = "", rest = ""] of dropped.matchAll(FENCE)) {
      if (this.#fence === "") this.#fence = rest.includes("`") ? "" : marks.slice(0, 20);
      else if (marks.startsWith(this.#fence) && rest.trim() === "") this.#fence = "";
    }
  }
}
