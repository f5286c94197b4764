import type { SentContent } from "@switchboard/shared/contract/content";
import { errors } from "@switchboard/shared/contract/errors";
import type { Part, Plan } from "@switchboard/shared/contract/plan";
import type { PlanResources } from "./channel.ts";
import { plainText, type RichText } from "./text/rich-text.ts";

/** The state of one plan being made: what it may change, and what it has changed. */
export class Planning {
  readonly resources: PlanResources;
  readonly reasons: string[] = [];
  /** What the contact sees, if that is another type than was sent. */
  shownAs: string | undefined;
  readonly #auto: boolean;

  constructor(resources: PlanResources, auto: boolean) {
    this.resources = resources;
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

  /** A text that was cut into no messages is refused, and one cut into several is converted. `limit` says why it was cut. */
  checkSplit(count: number, param: string, channel: string, limit: string): void {
    if (count === 0) {
      throw errors.unsupportedContent(param, `${channel} would show nothing of this text.`, "Send visible characters.");
    }
    if (count > 1) this.convert(param, limit, `split into ${count} messages`);
  }

  read(text: string, format: "plain" | "markdown" | undefined): RichText {
    return format === "markdown" ? this.resources.markdown(text) : plainText(text);
  }

  /** For a channel that takes any emoji. An empty one removes the reaction. */
  reaction({ message, emoji }: Extract<SentContent, { type: "reaction" }>): Part {
    return { method: "react", fields: { to: this.resources.channelMessageId(message), emoji: emoji.trim() } };
  }

  finish(content: SentContent, parts: Part[]): Plan {
    if (content.type === "buttons" && content.once) for (const part of parts) if (part.buttons) part.once = true;
    const reason = this.reasons.join(" ");
    return { parts, deliveredAs: reason ? { type: this.shownAs ?? content.type, reason } : undefined };
  }
}

export const noTemplates = (channel: string) =>
  errors.unsupportedContent("content.type", `${channel} has no templates.`, "Send text, or give it as `fallback`.");
