import type { Part } from "@switchboard/shared/contract/plan";
import type { Planning } from "../planning.ts";
import { markUp, shieldMarks } from "../text/marks.ts";
import type { RichText } from "../text/rich-text.ts";
import { LIMITS } from "./limits.ts";
import { splitToFit } from "./render.ts";

/** Plain text goes as it is, since its writer may mean WhatsApp's own marks. */
export function readText(text: string, format: "plain" | "markdown" | undefined, planning: Planning): RichText {
  const rich = planning.read(text, format);
  return format === "markdown" ? shieldMarks(rich) : rich;
}

export function planText(rich: RichText, param: string, planning: Planning): Part[] {
  const pieces = splitToFit(rich, LIMITS.text_characters);
  const limit = `A WhatsApp message holds at most ${LIMITS.text_characters} characters`;
  planning.checkSplit(pieces.length, param, "WhatsApp", limit);
  return pieces.map(textPart);
}

export function textPart(piece: RichText): Part {
  return { method: "text", fields: { body: markUp(piece), preview_url: /https?:\/\//i.test(piece.text) } };
}
