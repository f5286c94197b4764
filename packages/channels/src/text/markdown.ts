import { writeBlocks } from "./markdown/blocks.ts";
import { createAllowance } from "./markdown/context.ts";
import { tokenize } from "./markdown/tokenize.ts";
import { isBlank, plainText, type RichText } from "./rich-text.ts";

/** Can take most of a second on a long source: a server calls it through `createMarkdownParser`. */
export function parseMarkdown(source: string): RichText {
  // Two lone surrogates with a marker between them would otherwise join across the edge of a span.
  const wellFormed = source.toWellFormed();
  const rich = writeBlocks(tokenize(wellFormed), {
    lines: wellFormed.split(/\r\n?|\n/),
    allowance: createAllowance(source.length),
    shownReferences: new Set(),
  });
  return isBlank(rich.text) ? plainText(wellFormed) : rich;
}
