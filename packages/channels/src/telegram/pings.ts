import type { MessageEntity } from "@grammyjs/types";

/** An address with a path, which Telegram takes for a link, or else an `@` that it would take for a mention. */
const LINK_OR_NAME = /(?<![\w.-])[\w-]+(?:\.[\w-]+)+\/\S*|(?<![\p{L}\p{N}_])@(?=\w{2})/gu;

/**
 * Telegram pings whoever a text calls `@name`, with no way to turn that off. So in a group the sign is swapped for its
 * full-width twin, which has the same length. Code pings nobody, and stays as it is.
 */
export function withoutPings(fields: Record<string, unknown>): Record<string, unknown> {
  const [name, marks] = "caption" in fields ? ["caption", "caption_entities"] : ["text", "entities"];
  const text = fields[name];
  if (typeof text !== "string" || !text.includes("@")) return fields;
  const code = ((fields[marks] ?? []) as MessageEntity[]).filter(({ type }) => type === "code" || type === "pre");
  const isCode = (at: number) => code.some(({ offset, length }) => offset <= at && at < offset + length);
  return {
    ...fields,
    [name]: text.replace(LINK_OR_NAME, (found, at) => (found === "@" && !isCode(at) ? "＠" : found)),
  };
}
