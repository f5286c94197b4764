import type { Abilities } from "@switchboard/shared/contract/capabilities";
import type { SentContent } from "@switchboard/shared/contract/content";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { MIB } from "@switchboard/shared/contract/limits";
import type { Part, Plan } from "@switchboard/shared/contract/plan";
import { fitButtons, type ShownButton, withButtons } from "../buttons.ts";
import type { PlanResources } from "../channel.ts";
import { fileOf } from "../files.ts";
import { noTemplates, Planning } from "../planning.ts";
import { isBlank, type RichText } from "../text/rich-text.ts";
import { splitRendered } from "../text/split.ts";
import { mentionsOf, prepare, render } from "./render.ts";

const LIMITS = { text_characters: 2000, buttons: 10, file_bytes: 10 * MIB };
const PER_ROW = 5;

export const ABILITIES: Abilities = {
  content: {
    text: "native",
    media: "native",
    voice: "fallback",
    buttons: "native",
    reaction: "native",
    template: "unsupported",
  },
  actions: { reply_to: true, edit: true, unsend: true, typing: true, read: false },
  limits: LIMITS,
};

export function planContent(content: SentContent, resources: PlanResources, auto: boolean): Plan {
  const planning = new Planning(resources, auto);
  return planning.finish(content, partsOf(content, planning));
}

function partsOf(content: SentContent, planning: Planning): Part[] {
  switch (content.type) {
    case "text":
      return textParts(planning.read(content.text, content.format), "content.text", planning);
    case "media": {
      const file = upload(content.file_id, planning);
      if (!content.caption || isBlank(content.caption)) return [file];
      const [first, ...rest] = textParts(planning.read(content.caption, content.format), "content.caption", planning);
      return [{ ...file, fields: { ...first?.fields } }, ...rest];
    }
    case "voice":
      planning.convert("content.type", "A Discord voice message needs a waveform", "sent as an audio file", "media");
      return [upload(content.file_id, planning)];
    case "buttons": {
      const fitted = fitButtons(content.buttons, planning, {
        channel: "Discord",
        label: 80,
        url: 512,
      });
      const { text, spans } = planning.read(content.text, content.format);
      const parts = textParts({ text: text + fitted.written, spans }, "content.text", planning);
      return withButtons(parts, fitted);
    }
    case "reaction":
      return [planning.reaction(content)];
    case "template":
      throw noTemplates("Discord");
  }
}

function textParts(rich: RichText, param: string, planning: Planning): Part[] {
  const pieces = splitRendered(prepare(rich), LIMITS.text_characters, render);
  const limit = `A Discord message holds at most ${LIMITS.text_characters} characters`;
  planning.checkSplit(pieces.length, param, "Discord", limit);
  return pieces.map((piece) => ({ method: "message", fields: { content: render(piece), users: mentionsOf(piece) } }));
}

function upload(id: Id<"file">, planning: Planning): Part {
  const file = planning.resources.file(id);
  if (file.size_bytes > LIMITS.file_bytes)
    throw errors.unsupportedContent("content.file_id", "Discord takes files of up to 10 MiB.", "Send a link to it.");
  return { method: "message", fields: {}, file: fileOf(file, "files[0]") };
}

/** A part as the body of a post or an edit. Only those whom it mentions can be pinged. */
export function messageBody({ fields }: Part) {
  const {
    content = "",
    users = [],
    shown = [],
  } = fields as { content?: string; users?: string[]; shown?: ShownButton[] };
  const buttons = shown.map((it) => ({
    type: 2,
    label: it.label,
    ...("url" in it ? { style: 5, url: it.url } : { style: 2, custom_id: it.value }),
  }));
  const rows = Array.from({ length: Math.ceil(buttons.length / PER_ROW) }, (_, row) =>
    buttons.slice(row * PER_ROW, (row + 1) * PER_ROW),
  );
  return {
    content,
    allowed_mentions: { parse: [], ...(users.length > 0 && { users }) },
    components: rows.map((components) => ({ type: 1, components })),
  };
}
