import type { Part } from "@switchboard/shared/contract/plan";
import { Planning } from "../planning.ts";
import type { RichText } from "../text/rich-text.ts";
import { LIMITS } from "./limits.ts";
import { renderText, type TextPiece } from "./render.ts";

const TEXT_LIMIT = `A Telegram message holds at most ${LIMITS.text_characters} characters and 100 formatted passages`;
const PLAINER = "A Telegram message holds at most 100 formatted passages, so some are shown plain.";

export class TelegramPlanning extends Planning {
  /** Surplus formatting is no reason to withhold a text, but it is reported. */
  render(rich: RichText, maxCharacters: number): TextPiece[] {
    return renderText(rich, maxCharacters, () => {
      if (!this.reasons.includes(PLAINER)) this.reasons.push(PLAINER);
    });
  }

  textParts(rich: RichText, param: string): Part[] {
    const pieces = this.render(rich, LIMITS.text_characters);
    this.checkSplit(pieces.length, param, "Telegram", TEXT_LIMIT);
    return pieces.map(({ text, entities }) => ({ method: "sendMessage", fields: { text, entities } }));
  }
}
