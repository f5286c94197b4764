import { createHash } from "node:crypto";
import type { Button } from "@switchboard/shared/contract/content";
import type { Part } from "@switchboard/shared/contract/plan";
import type { Planning } from "./planning.ts";
import { isWebAddress } from "./text/links.ts";
import { textOf } from "./untrusted.ts";

/** Stays the same when an edit changes the label, so that a tap made just before still counts. */
export function keyOf(button: Button, all: Button[]): string {
  const twin = all.filter(({ id }) => id === button.id).indexOf(button);
  return createHash("sha256").update(`${twin} ${button.id}`).digest("base64url").slice(0, 16);
}

/** A button that the channel can show. A tap reports `value`, which `readTapValue` takes apart. */
export type ShownButton = { label: string } & ({ url: string } | { value: string });

/** Fits buttons to a channel's limits. `written` is the text of those that cannot be buttons there. */
export function fitButtons(all: Button[], planning: Planning, limits: { channel: string; label: number; url: number }) {
  let written = "";
  const shown = all.flatMap((button, index): ShownButton[] => {
    const { url } = button;
    if (url && !(isWebAddress(url) && url.length <= limits.url)) {
      const problem = `A ${limits.channel} button opens only web addresses of up to ${limits.url} characters`;
      planning.convert(`content.buttons.${index}.url`, problem, "written as text");
      written += `\n${button.label}: ${url}`;
      return [];
    }
    let { label } = button;
    if (label.length > limits.label) {
      planning.convert(
        `content.buttons.${index}.label`,
        `A ${limits.channel} label holds at most ${limits.label} characters`,
        "cut short",
      );
      label = `${label.slice(0, limits.label - 1).replace(/\p{Cs}$/u, "")}…`;
    }
    return [url ? { label, url } : { label, value: `${planning.resources.id}:${keyOf(button, all)}` }];
  });
  const buttons = all.flatMap((button) =>
    button.id ? { key: keyOf(button, all), id: button.id, label: button.label } : [],
  );
  return { shown, buttons, written: written && `\n${written}` };
}

export function readTapValue(value: unknown): { message: string; key: string } {
  const [message = "", key = ""] = (textOf(value) ?? "").split(":");
  return { message, key };
}

/** Puts what `fitButtons` gave on the last part of their text. */
export const withButtons = (parts: Part[], { shown, buttons }: ReturnType<typeof fitButtons>): Part[] =>
  parts.map((part, index) =>
    index < parts.length - 1 || shown.length === 0 ? part : { ...part, fields: { ...part.fields, shown }, buttons },
  );
