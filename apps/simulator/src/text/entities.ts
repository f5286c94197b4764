import type { MessageEntity } from "@grammyjs/types";
import * as v from "valibot";
import { badRequest } from "../http/bot-api-errors.ts";
import { checkLink } from "./link.ts";

/** Telegram finds these in the text by itself, and ignores the ones a bot lists. */
const DETECTED_TYPES = ["mention", "hashtag", "cashtag", "bot_command", "url", "email", "phone_number"] as const;
const PLAIN_TYPES = [
  "bold",
  "italic",
  "underline",
  "strikethrough",
  "spoiler",
  "code",
  "blockquote",
  "expandable_blockquote",
] as const;

const integer = v.pipe(v.number(), v.integer());
const range = { offset: integer, length: integer };
const user = v.looseObject({
  id: integer,
  is_bot: v.optional(v.boolean(), false),
  first_name: v.optional(v.string(), ""),
});
const entitySchema = v.variant("type", [
  v.object({ type: v.picklist([...PLAIN_TYPES, ...DETECTED_TYPES]), ...range }),
  v.object({ type: v.literal("pre"), ...range, language: v.optional(v.string()) }),
  v.object({ type: v.literal("text_link"), ...range, url: v.string() }),
  v.object({ type: v.literal("text_mention"), ...range, user }),
  v.object({ type: v.literal("custom_emoji"), ...range, custom_emoji_id: v.string() }),
]);

/** Checks a call's `entities` against the text as it was sent. One bad entity fails the whole call. */
export function readEntities(text: string, given: unknown, author: "bot" | "person"): MessageEntity[] {
  if (given === undefined) return [];
  if (!Array.isArray(given)) throw badRequest("can't parse entities JSON object");
  const entities = given
    .map(readEntity)
    .filter(({ type }) => author === "person" || !DETECTED_TYPES.some((detected) => detected === type));
  for (const entity of entities) checkRange(text, entity);
  return entities.map((entity) => (entity.type === "text_link" ? { ...entity, url: checkLink(entity.url) } : entity));
}

function readEntity(given: unknown): MessageEntity {
  const result = v.safeParse(entitySchema, given);
  if (result.success) return result.output;
  const [issue] = result.issues;
  const field = v.getDotPath(issue);
  const refuse = (reason: string) => badRequest(`can't parse MessageEntity: ${reason}`);
  if (field === null) throw refuse("expected an Object");
  if (issue.input === undefined) throw refuse(`Can't find field "${field}"`);
  throw refuse(field === "type" ? "Unsupported type specified" : `Field "${field}" has the wrong type`);
}

function checkRange(text: string, { offset, length }: MessageEntity): void {
  if (offset < 0) throw badRequest(`receive an entity with incorrect offset ${offset}`);
  if (length < 0) throw badRequest(`receive an entity with incorrect length ${length}`);
  if (length === 0) return;
  const end = offset + length;
  const entity = `entity beginning at UTF-16 offset ${offset}`;
  if (end > text.length) throw badRequest(`${entity} ends after the end of the text at UTF-16 offset ${end}`);
  const middle = (at: number) =>
    `in a middle of a UTF-16 symbol at byte offset ${Buffer.byteLength(text.slice(0, at + 1))}`;
  if (splitsSurrogatePair(text, offset)) throw badRequest(`entity begins ${middle(offset)}`);
  if (splitsSurrogatePair(text, end)) throw badRequest(`${entity} ends ${middle(end)}`);
}

function splitsSurrogatePair(text: string, offset: number): boolean {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff;
}

/** The `@names` that Telegram finds in a text by itself, and pings. */
export function findMentions({
  text = "",
  entities = [],
}: {
  text?: string;
  entities?: MessageEntity[];
}): MessageEntity[] {
  const isCode = (at: number) =>
    entities.some(({ type, offset, length }) => ["code", "pre"].includes(type) && offset <= at && at < offset + length);
  return [...text.matchAll(/https?:\S+|(?<![\p{L}\p{N}_])@\w{2,32}\b/gu)]
    .filter(({ 0: found, index }) => found.startsWith("@") && !isCode(index))
    .map(({ 0: name, index }) => ({ type: "mention", offset: index, length: name.length }));
}
