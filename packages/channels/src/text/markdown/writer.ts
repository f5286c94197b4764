import { type RichText, type Span, type Style, spanOver } from "../rich-text.ts";

/** Builds a `RichText` from left to right. A style within itself counts once. */
export class Writer {
  #text = "";
  readonly #spans: Span[] = [];
  readonly #open = new Map<Style["type"], { span: Span; depth: number }>();

  get length(): number {
    return this.#text.length;
  }

  write(text: string): void {
    this.#text += text;
  }

  append(rich: RichText): void {
    for (const span of rich.spans) {
      if (!this.#open.has(span.type))
        this.#spans.push(spanOver(span, this.length + span.start, this.length + span.end));
    }
    this.write(rich.text);
  }

  open(style: Style): void {
    const outer = this.#open.get(style.type);
    if (outer) {
      outer.depth++;
      return;
    }
    const span = spanOver(style, this.length, this.length);
    this.#spans.push(span);
    this.#open.set(style.type, { span, depth: 1 });
  }

  close(type: Style["type"]): void {
    const open = this.#open.get(type);
    if (!open || --open.depth > 0) return;
    open.span.end = this.length;
    this.#open.delete(type);
  }

  styled(style: Style, content: RichText): void {
    this.open(style);
    this.append(content);
    this.close(style.type);
  }

  finish(): RichText {
    return { text: this.#text, spans: this.#spans.filter((span) => span.start < span.end) };
  }
}
