import type { MessageEntity } from "@grammyjs/types";

const STYLES = { "*": "bold", _: "italic", "~": "strikethrough" } as const;

/** Monospace, inline code, a quoted line, or a style: its markers hug text on one line, and stand outside words. */
const MARKUP =
  /```(?<pre>[\s\S]+?)```|`(?<code>[^`\n]+)`|^> (?<quote>.*(?:\n> .*)*)|(?<![\p{L}\p{N}])(?<marker>[*_~])(?!\s|\k<marker>)(?<styled>(?:`[^`\n]+`|[^\n`]|`(?![^`\n]+`))+?)(?<!\s)\k<marker>(?![\p{L}\p{N}])|https?:\/\/\S+/gmu;

/** What a phone shows for this wire text. Meta publishes no grammar: these are the rules that people report. */
export function readFormatting(raw: string): { text: string; entities?: MessageEntity[] } {
  const entities: MessageEntity[] = [];
  let text = "";

  function mark(type: "pre" | "code" | "blockquote" | (typeof STYLES)[keyof typeof STYLES], write: () => void) {
    const entity = { type, offset: text.length, length: 0 };
    entities.push(entity);
    write();
    entity.length = text.length - entity.offset;
  }
  function plain(part: string) {
    text += part;
  }
  function read(source: string, mayQuote: boolean) {
    let end = 0;
    for (const match of source.matchAll(MARKUP)) {
      plain(source.slice(end, match.index));
      end = match.index + match[0].length;
      const { pre, code, quote, marker, styled } = match.groups ?? {};
      if (pre) mark("pre", () => plain(pre));
      else if (code) mark("code", () => plain(code));
      else if (styled) mark(STYLES[marker as keyof typeof STYLES], () => read(styled, false));
      else if (quote && mayQuote) mark("blockquote", () => read(quote.replaceAll("\n> ", "\n"), false));
      else if (quote) {
        plain("> ");
        read(quote, false);
      } else plain(match[0]);
    }
    plain(source.slice(end));
  }

  read(raw, true);
  return { text, entities: entities.length > 0 ? entities : undefined };
}
