import { badRequest } from "../http/bot-api-errors.ts";
import {
  countCodePoints,
  formatText,
  isBlank,
  MAX_CAPTION_CODE_POINTS,
  MAX_MESSAGE_CODE_POINTS,
} from "../text/format.ts";
import type { FormattedText } from "../world/model.ts";
import type { Params } from "./params.ts";

export function readText(params: Params): FormattedText {
  if (params.string("text") === "") throw badRequest("message text is empty");
  const content = formatText(params.string("text"), params.json("entities"), params.string("parse_mode"));
  if (isBlank(content.text)) throw badRequest("text must be non-empty");
  if (countCodePoints(content.text) > MAX_MESSAGE_CODE_POINTS) throw badRequest("message is too long");
  return content;
}

/** A blank caption is no caption. */
export function readCaption(params: Params): Partial<FormattedText> {
  const content = formatText(params.string("caption"), params.json("caption_entities"), params.string("parse_mode"));
  if (countCodePoints(content.text) > MAX_CAPTION_CODE_POINTS) throw badRequest("message caption is too long");
  return isBlank(content.text) ? {} : content;
}
