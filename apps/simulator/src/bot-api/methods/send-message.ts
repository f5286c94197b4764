import type { Message } from "@grammyjs/types";
import { countCodePoints, formatText, isBlank, MAX_MESSAGE_CODE_POINTS } from "../../text/format.ts";
import type { Call } from "../call.ts";
import { badRequest } from "../errors.ts";
import { sendToChat } from "../sending.ts";

export function sendMessage(call: Call): Message {
  const { params } = call;
  if (params.string("text") === "") throw badRequest("message text is empty");
  const content = formatText(params.string("text"), params.json("entities"), params.string("parse_mode"));
  if (isBlank(content.text)) throw badRequest("text must be non-empty");
  if (countCodePoints(content.text) > MAX_MESSAGE_CODE_POINTS) throw badRequest("message is too long");
  return sendToChat(call, content);
}
