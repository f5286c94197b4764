import type { Message } from "@grammyjs/types";
import type { Call } from "../call.ts";
import { sendToChat } from "../sending.ts";
import { readText } from "../texts.ts";

export function sendMessage(call: Call): Message {
  return sendToChat(call, readText(call.params));
}
