import { errors } from "@switchboard/shared/contract/errors";
import type { Part } from "@switchboard/shared/contract/plan";
import { Planning } from "../planning.ts";
import type { RichText } from "../text/rich-text.ts";
import { LIMITS } from "./limits.ts";
import { renderText, type TextPiece } from "./render.ts";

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
    if (pieces.length === 0) {
      throw errors.unsupportedContent(param, "Telegram would show nothing of this text.", "Send visible characters.");
    }
    if (pieces.length > 1) {
      const problem = `A Telegram message holds at most ${LIMITS.text_characters} characters and 100 formatted passages`;
      this.convert(param, problem, `split into ${pieces.length} messages`);
    }
    return pieces.map(({ text, entities }) => ({ method: "sendMessage", fields: { text, entities } }));
  }
}
