import type { Event } from "@switchboard/shared/contract/events";
import { explainError } from "../../lib/words.ts";
import { nameOf, previewOf } from "../conversations/describe.ts";

export function summaryOf({ data }: Event): string {
  if ("emoji" in data) return data.emoji;
  if ("message" in data)
    return data.message.error ? explainError(data.message.error) : previewOf(data.message.content).slice(0, 200);
  if ("contact" in data) return `${nameOf(data.contact)}, by ${data.via}`;
  if ("sender" in data) return `${data.sender.display_name} is ${data.sender.status}: ${data.reason}`;
  if ("template" in data) return `${data.template.name} is ${data.template.status}`;
  return "";
}
