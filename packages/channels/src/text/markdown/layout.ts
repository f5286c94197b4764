import type { RichText } from "../rich-text.ts";
import type { Context } from "./context.ts";
import { Writer } from "./writer.ts";

const LIST_INDENT = "   ";
/** No channel nests quotes, so the inner ones are marked line by line. */
const INNER_QUOTE = "› ";

interface Container {
  kind: "item" | "quote";
  /** What stands before its first line, until that is written. */
  marker: string | undefined;
  indent: string;
}

/** Puts blocks one below the other, within the list items and quotes that are open. */
export class Layout {
  readonly #out = new Writer();
  readonly #containers: Container[] = [];
  readonly #allowance: Context["allowance"];
  #blankLineWanted = false;

  constructor(allowance: Context["allowance"]) {
    this.#allowance = allowance;
  }

  get listDepth(): number {
    return this.#containers.filter(({ kind }) => kind === "item").length;
  }

  wantBlankLine(): void {
    this.#blankLineWanted = true;
  }

  openItem(marker: string): void {
    this.#containers.push({ kind: "item", marker: `${marker} `, indent: LIST_INDENT });
  }

  openQuote(): void {
    const mark = this.#containers.some(({ kind }) => kind === "quote") ? INNER_QUOTE : "";
    this.#containers.push({ kind: "quote", marker: mark, indent: mark });
  }

  close(): void {
    const last = this.#containers.at(-1);
    if (last?.kind === "item" && last.marker !== undefined) this.#startLine();
    if (last?.kind === "quote" && last.marker === undefined) this.#out.close("quote");
    this.#containers.pop();
  }

  lineBreak(): string {
    const indent = this.#containers.map((container) => container.indent).join("");
    return this.#allowance.spend(indent.length) ? `\n${indent}` : "\n";
  }

  addText(content: RichText): void {
    this.#startLine();
    this.#out.append(content);
  }

  /** Code and tables start at the margin, below any marker that is still due. */
  addBlock(content: RichText): void {
    const markerDue = this.#containers.some(({ marker }) => marker);
    this.#startLine(markerDue);
    if (markerDue) this.#out.write("\n");
    this.#out.append(content);
  }

  finish(): RichText {
    return this.#out.finish();
  }

  #startLine(indented = true): void {
    if (this.#out.length > 0) this.#out.write(this.#blankLineWanted ? "\n\n" : "\n");
    this.#blankLineWanted = false;
    // A quote covers whole lines, so it opens before any marker.
    for (const { kind, marker } of this.#containers) {
      if (kind === "quote" && marker !== undefined) this.#out.open({ type: "quote" });
    }
    for (const container of this.#containers) {
      const { marker, indent } = container;
      this.#out.write(marker ?? (indented && this.#allowance.spend(indent.length) ? indent : ""));
      container.marker = undefined;
    }
  }
}
