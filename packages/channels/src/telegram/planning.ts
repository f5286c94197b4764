import { errors } from "@switchboard/shared/contract/errors";
import type { Part } from "@switchboard/shared/contract/plan";
import type { Materials } from "../channel.ts";
import { plainText, type RichText } from "../text/rich-text.ts";
import { LIMITS } from "./limits.ts";
import { renderText, type TextPiece } from "./render.ts";

const PLAINER = "A Telegram message holds at most 100 formatted passages, so some are shown plain.";

/** The state of one plan being made: what it may change, and what it has changed. */
export class Planning {
  readonly materials: Materials;
  readonly reasons: string[] = [];
  /** What the contact sees, if that is another type than was sent. */
  shownAs: string | undefined;
  readonly #auto: boolean;

  constructor(materials: Materials, auto: boolean) {
    this.materials = materials;
    this.#auto = auto;
  }

  /** Notes a change that `fallback: "auto"` allows, or refuses the content. Nothing is converted silently. */
  convert(param: string, problem: string, change: string, shownAs?: string): void {
    if (!this.#auto) {
      throw errors.unsupportedContent(param, `${problem}.`, `Add \`"fallback": "auto"\` to have it ${change}.`);
    }
    this.reasons.push(`${problem}, so it was ${change}.`);
    this.shownAs ??= shownAs;
  }

  read(text: string, format: "plain" | "markdown" | undefined): RichText {
    return format === "markdown" ? this.materials.markdown(text) : plainText(text);
  }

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
