import type { SentContent } from "@switchboard/shared/contract/content";
import { errors } from "@switchboard/shared/contract/errors";
import type { Part, Plan } from "@switchboard/shared/contract/plan";
import { keyOf } from "../buttons.ts";
import type { PlanResources } from "../channel.ts";
import { noTemplates } from "../planning.ts";
import { plainText } from "../text/rich-text.ts";
import { targetOf } from "./ids.ts";
import { REACTIONS } from "./limits.ts";
import { planMedia, planVoice } from "./plan-files.ts";
import { TelegramPlanning } from "./planning.ts";
import { isOpenableUrl } from "./render.ts";

type Of<Type> = Extract<SentContent, { type: Type }>;

const MAX_MARKUP_BYTES = 9500;

export function planContent(content: SentContent, resources: PlanResources, auto: boolean): Plan {
  const planning = new TelegramPlanning(resources, auto);
  return planning.finish(content, partsOf(content, planning));
}

function partsOf(content: SentContent, planning: TelegramPlanning): Part[] {
  switch (content.type) {
    case "text":
      return planning.textParts(planning.read(content.text, content.format), "content.text");
    case "media":
      return planMedia(content, planning);
    case "voice":
      return [planVoice(content, planning)];
    case "buttons":
      return planButtons(content, planning);
    case "reaction":
      return planReaction(content, planning);
    case "template":
      throw noTemplates("Telegram");
  }
}

function planButtons(content: Of<"buttons">, planning: TelegramPlanning): Part[] {
  const { text, spans } = planning.read(content.text, content.format);
  let written = "";
  const native = content.buttons.filter(({ url, label }, index) => {
    if (!url || isOpenableUrl(url)) return true;
    planning.convert(
      `content.buttons.${index}.url`,
      "A Telegram button opens only public web addresses",
      "written as text",
    );
    written += `\n${label}: ${url}`;
    return false;
  });
  const parts = planning.textParts({ text: written ? `${text}\n${written}` : text, spans }, "content.text");
  const last = parts.at(-1);
  if (!last || native.length === 0) {
    planning.shownAs = "text";
    return parts;
  }

  // Callback data holds 64 bytes and an id 256 characters, so a tap carries the message and a digest.
  const inline_keyboard = native.map((button) => [
    button.url
      ? { text: button.label, url: button.url }
      : { text: button.label, callback_data: `${planning.resources.id}:${keyOf(button, native)}` },
  ]);
  if (Buffer.byteLength(JSON.stringify(inline_keyboard)) > MAX_MARKUP_BYTES) {
    throw errors.unsupportedContent(
      "content.buttons",
      "These buttons are too large for Telegram.",
      "Shorten their labels and URLs.",
    );
  }
  last.fields = { ...last.fields, reply_markup: { inline_keyboard } };
  last.buttons = native.flatMap((button) =>
    button.id ? { key: keyOf(button, native), id: button.id, label: button.label } : [],
  );
  return parts;
}

function planReaction(content: Of<"reaction">, planning: TelegramPlanning): Part[] {
  const target = targetOf(planning.resources.channelMessageId(content.message));
  const emoji = content.emoji.trim().replaceAll("\uFE0F", "");
  if (emoji === "" || REACTIONS.has(emoji)) {
    return [{ method: "setMessageReaction", fields: { ...target, reaction: emoji ? [{ type: "emoji", emoji }] : [] } }];
  }
  planning.convert("content.emoji", "This emoji is not among Telegram's reactions", "sent as a reply", "text");
  const reply_parameters = { ...target, allow_sending_without_reply: true };
  return planning
    .textParts(plainText(content.emoji), "content.emoji")
    .map(({ method, fields }) => ({ method, fields: { ...fields, reply_parameters } }));
}
