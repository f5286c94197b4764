import type { SentContent } from "@switchboard/shared/contract/content";
import type { Part, Plan } from "@switchboard/shared/contract/plan";
import type { PlanResources } from "../channel.ts";
import { Planning } from "../planning.ts";
import { plainText } from "../text/rich-text.ts";
import { planButtons } from "./plan-buttons.ts";
import { planMedia, planVoice } from "./plan-files.ts";
import { planTemplate } from "./plan-template.ts";
import { planText, readText } from "./plan-text.ts";

const ONE_EMOJI =
  /^(?:\p{RI}{2}|[\d#*]\uFE0F?\u20E3|\p{ExtPict}(?:\uFE0F|\p{EMod}|[\u{E0020}-\u{E007F}]|\u200D\p{ExtPict})*)$/u;

export function planContent(content: SentContent, resources: PlanResources, auto: boolean): Plan {
  const planning = new Planning(resources, auto);
  return planning.finish(content, partsOf(content, planning));
}

function partsOf(content: SentContent, planning: Planning): Part[] {
  switch (content.type) {
    case "text":
      return planText(readText(content.text, content.format, planning), "content.text", planning);
    case "media":
      return planMedia(content, planning);
    case "voice":
      return [planVoice(content, planning)];
    case "buttons":
      return planButtons(content, planning);
    case "reaction":
      return planReaction(content, planning);
    case "template":
      return [planTemplate(content, planning.resources)];
  }
}

function planReaction(content: Extract<SentContent, { type: "reaction" }>, planning: Planning): Part[] {
  const message_id = planning.resources.channelMessageId(content.message);
  const emoji = content.emoji.trim();
  if (emoji === "" || ONE_EMOJI.test(emoji)) return [{ method: "reaction", fields: { message_id, emoji } }];
  planning.convert("content.emoji", "A WhatsApp reaction is one emoji", "sent as a reply", "text");
  return planText(plainText(emoji), "content.emoji", planning).map(({ method, fields }) => ({
    method,
    fields: { ...fields, quoted: message_id },
  }));
}
