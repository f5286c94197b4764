import type { Abilities } from "@switchboard/shared/contract/capabilities";
import type { SentContent } from "@switchboard/shared/contract/content";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Part, Plan } from "@switchboard/shared/contract/plan";
import { fitButtons, type ShownButton, withButtons } from "../buttons.ts";
import type { Chat, PlanResources } from "../channel.ts";
import { fileOf } from "../files.ts";
import { noTemplates, Planning } from "../planning.ts";
import { isBlank, type RichText } from "../text/rich-text.ts";
import { splitRendered } from "../text/split.ts";
import { prepare, render } from "./render.ts";

/** A section block holds 3,000 characters, and so any text can get buttons or be edited. */
const LIMITS = { text_characters: 3000, buttons: 10, file_bytes: 100_000_000 };

export function abilities(_: unknown, chat?: Pick<Chat, "topic">): Abilities {
  return {
    content: {
      text: "native",
      media: "native",
      voice: "fallback",
      buttons: "native",
      reaction: "native",
      template: "unsupported",
    },
    // A bot can show a status only in a thread.
    actions: { reply_to: false, edit: true, unsend: true, typing: Boolean(chat?.topic), read: false },
    limits: LIMITS,
  };
}

export function planContent(content: SentContent, resources: PlanResources, auto: boolean): Plan {
  const planning = new Planning(resources, auto);
  if (resources.quotes && content.type !== "reaction")
    planning.reasons.push("Slack cannot quote a message, so it was sent without the quotation.");
  return planning.finish(content, partsOf(content, planning));
}

function partsOf(content: SentContent, planning: Planning): Part[] {
  switch (content.type) {
    case "text":
      return textParts(planning.read(content.text, content.format), content.format, "content.text", planning);
    case "media": {
      const caption =
        content.caption && !isBlank(content.caption) ? planning.read(content.caption, content.format) : undefined;
      return [
        upload(content.file_id, planning),
        ...(caption ? textParts(caption, content.format, "content.caption", planning) : []),
      ];
    }
    case "voice":
      planning.convert("content.type", "A Slack bot cannot record a clip", "sent as an audio file", "media");
      return [upload(content.file_id, planning)];
    case "buttons": {
      const fitted = fitButtons(content.buttons, planning, {
        channel: "Slack",
        label: 75,
        url: 3000,
      });
      const { text, spans } = planning.read(content.text, content.format);
      const parts = textParts({ text: text + fitted.written, spans }, content.format, "content.text", planning);
      return withButtons(parts, fitted);
    }
    case "reaction":
      return [planning.reaction(content)];
    case "template":
      throw noTemplates("Slack");
  }
}

function textParts(rich: RichText, format: string | undefined, param: string, planning: Planning): Part[] {
  const mrkdwn = format === "markdown";
  const pieces = splitRendered(mrkdwn ? prepare(rich) : rich, LIMITS.text_characters, render);
  const limit = `A Slack message holds at most ${LIMITS.text_characters} characters`;
  planning.checkSplit(pieces.length, param, "Slack", limit);
  return pieces.map((piece) => ({ method: "text", fields: { text: render(piece), mrkdwn } }));
}

function upload(id: Id<"file">, planning: Planning): Part {
  return { method: "file", fields: {}, file: fileOf(planning.resources.file(id), "file") };
}

/** A text part as the fields of a post or an update. An update cannot turn markup off, except in a block. */
export function messageFields({ fields }: Part, isUpdate = false) {
  const { text, mrkdwn, shown = [] } = fields as { text: string; mrkdwn: boolean; shown?: ShownButton[] };
  const section = {
    type: "section",
    text: mrkdwn ? { type: "mrkdwn", text, verbatim: true } : { type: "plain_text", text },
  };
  const elements = shown.map(({ label, ...target }, index) => ({
    type: "button",
    action_id: `button_${index}`,
    text: { type: "plain_text", text: label },
    ...target,
  }));
  const blocks =
    elements.length > 0 ? [section, { type: "actions", elements }] : isUpdate ? (mrkdwn ? [] : [section]) : undefined;
  return { text, mrkdwn, blocks, parse: "none", link_names: false };
}
