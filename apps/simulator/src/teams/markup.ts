import type { MessageEntity } from "@grammyjs/types";
import type { FormattedText } from "../world/model.ts";

/** A piece of markup: what it shows, and how. With `isLiteral` its inside is not read again. */
export type Rule = [
  pattern: RegExp,
  read: (match: RegExpExecArray) => { text: string; isLiteral?: boolean; entity?: object },
];

/** Reads markup from left to right. Of rules that match at one place, the first wins. */
export function readMarkup(raw: string, rules: Rule[]): FormattedText {
  let text = "";
  const entities: MessageEntity[] = [];
  const sticky = rules.map(([pattern, read]) => [new RegExp(pattern.source, `${pattern.flags}y`), read] as const);
  for (let at = 0; at < raw.length; ) {
    const [found] = sticky.flatMap(([pattern, read]) => {
      pattern.lastIndex = at;
      const match = pattern.exec(raw);
      return match ? { length: match[0].length, ...read(match) } : [];
    });
    const inner = found && !found.isLiteral ? readMarkup(found.text, rules) : { text: found?.text ?? raw.charAt(at) };
    if (found?.entity)
      entities.push({ ...found.entity, offset: text.length, length: inner.text.length } as MessageEntity);
    for (const entity of inner.entities ?? []) entities.push({ ...entity, offset: entity.offset + text.length });
    text += inner.text;
    at += found?.length ?? 1;
  }
  return entities.length > 0 ? { text, entities } : { text };
}

export const styled = (pattern: RegExp, type: string, isLiteral = false): Rule => [
  pattern,
  ([, text = ""]) => ({ text, isLiteral, entity: { type } }),
];
