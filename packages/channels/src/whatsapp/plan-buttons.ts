import type { Button, SentContent } from "@switchboard/shared/contract/content";
import type { Part } from "@switchboard/shared/contract/plan";
import type { Planning } from "../planning.ts";
import { markUp } from "../text/marks.ts";
import { numberButtons } from "../text/numbered.ts";
import type { RichText } from "../text/rich-text.ts";
import { LIMITS } from "./limits.ts";
import { planText, readText, textPart } from "./plan-text.ts";
import { splitToFit } from "./render.ts";

/** An interactive message without its text. */
type Controls = Pick<Part, "buttons"> & { type: string; action: object };

const LIST_OPENER = "Choose";

export function planButtons(content: Extract<SentContent, { type: "buttons" }>, planning: Planning): Part[] {
  const rich = readText(content.text, content.format, planning);
  const links = content.buttons.filter(({ url }) => url);
  const replies = content.buttons.filter(({ id }) => id);
  const controls = replies.length > 0 ? replyControls(replies, planning.resources.id) : linkControl(links);

  if (!controls) {
    const [problem, change] =
      replies.length > 0
        ? [`A WhatsApp button's label holds at most ${LIMITS.list_label_characters} characters`, "numbered in the text"]
        : [
            `A WhatsApp message has one web link button, with a label of at most ${LIMITS.button_label_characters} characters`,
            "written as text",
          ];
    planning.convert("content.buttons", problem, change, "text");
    const { lines, ...numbered } = numberButtons(content.buttons);
    const parts = planText(followedBy(rich, lines), "content.text", planning);
    return parts.map((part) => (part === parts.at(-1) && replies.length > 0 ? { ...part, ...numbered } : part));
  }
  if (replies.length === 0 || links.length === 0) return withControls(rich, controls, planning);

  planning.convert("content.buttons", "WhatsApp shows no link button beside reply buttons", "written as text");
  return withControls(followedBy(rich, numberButtons(links).lines), controls, planning);
}

const followedBy = ({ text, spans }: RichText, lines: string) => ({ text: `${text}\n\n${lines}`, spans });
const titleOf = (label: string) => label.replace(/\s+/g, " ").trim();

function withControls(rich: RichText, { type, action, buttons }: Controls, planning: Planning): Part[] {
  const whole = splitToFit(rich, LIMITS.text_characters);
  const max = LIMITS.buttons_text_characters;
  const pieces = whole.flatMap((piece) => (piece === whole.at(-1) ? splitToFit(piece, max) : piece));
  const limit = `The text above WhatsApp buttons holds at most ${max} characters`;
  planning.checkSplit(pieces.length, "content.text", "WhatsApp", limit);
  return pieces.map((piece) =>
    piece === pieces.at(-1)
      ? { method: "interactive", fields: { type, body: { text: markUp(piece) }, action }, buttons }
      : textPart(piece),
  );
}

function replyControls(replies: Button[], message: string): Controls | undefined {
  const buttons = replies.map(({ id = "", label }, index) => ({ key: String(index + 1), id, label }));
  // An agent's id may be longer than a row's, so a tap carries the message and the button's place.
  const rows = buttons.map(({ key, label }) => ({ id: `${message}:${key}`, title: titleOf(label) }));
  const longest = Math.max(...rows.map(({ title }) => title.length));
  const areDistinct = new Set(rows.map(({ title }) => title)).size === rows.length;

  if (rows.length <= LIMITS.reply_buttons && longest <= LIMITS.button_label_characters && areDistinct) {
    return { type: "button", action: { buttons: rows.map((reply) => ({ type: "reply", reply })) }, buttons };
  }
  if (longest > LIMITS.list_label_characters) return undefined;
  return { type: "list", action: { button: LIST_OPENER, sections: [{ rows }] }, buttons };
}

function linkControl([link, ...others]: Button[]): Controls | undefined {
  if (!link?.url || others.length > 0 || !/^https?:\/\/\S+$/i.test(link.url)) return undefined;
  const display_text = titleOf(link.label);
  if (display_text.length > LIMITS.button_label_characters) return undefined;
  return { type: "cta_url", action: { name: "cta_url", parameters: { display_text, url: link.url } } };
}
