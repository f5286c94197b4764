import type { MessageEntity } from "@grammyjs/types";
import { badRequest, notSimulated } from "../http/bot-api-errors.ts";
import type { FormattedText } from "../world/model.ts";
import { cleanText } from "./clean.ts";
import { readEntities } from "./entities.ts";
import { repairNesting } from "./nesting.ts";

export const MAX_MESSAGE_CODE_POINTS = 4096;
export const MAX_CAPTION_CODE_POINTS = 1024;
const MAX_RAW_BYTES = 32_768;
const MAX_ENTITIES = 100;
const MAX_ENTITY_BYTES = 9_500;
/** An entity's type, offset and length on the wire. */
const ENTITY_HEADER_BYTES = 12;

/** Turns a text and its entities into what the other side is shown, or throws Telegram's refusal. */
export function formatText(
  raw: string,
  givenEntities: unknown,
  parseMode: string,
  author: "bot" | "person" = "bot",
): FormattedText {
  if (Buffer.byteLength(raw) > MAX_RAW_BYTES) throw badRequest("text is too long");
  if (!raw.isWellFormed()) throw badRequest(`${parseMode === "" ? "strings" : "text"} must be encoded in UTF-8`);
  if (parseMode !== "") throw notSimulated("parse_mode");

  const cleaned = cleanText(raw, readEntities(raw, givenEntities, author));
  if (cleaned.entities.length === 0) return { text: cleaned.text };
  const entities = repairNesting(cleaned.entities).slice(0, MAX_ENTITIES);
  if (entities.reduce((sum, entity) => sum + wireBytes(entity), 0) > MAX_ENTITY_BYTES) {
    throw badRequest("ENTITIES_TOO_LONG");
  }
  return { text: cleaned.text, entities };
}

/** Nothing but white space and characters without width. */
export function isBlank(text: string): boolean {
  return !/[^\s\u200b-\u200f]/.test(text);
}

export function countCodePoints(text: string): number {
  return text.length - (text.match(/[\ud800-\udbff]/g)?.length ?? 0);
}

function wireBytes(entity: MessageEntity): number {
  if (entity.type === "text_link") return ENTITY_HEADER_BYTES + Buffer.byteLength(entity.url);
  if (entity.type === "pre") return ENTITY_HEADER_BYTES + Buffer.byteLength(entity.language ?? "");
  return ENTITY_HEADER_BYTES;
}
