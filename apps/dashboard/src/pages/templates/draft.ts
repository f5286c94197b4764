import type { Template } from "@switchboard/shared/contract/templates";

export type Component = Template["components"][number];

export interface DraftButton {
  key: number;
  type: "quick_reply" | "url" | "phone_number";
  text: string;
  /** The link or phone number. */
  target: string;
}

export interface Draft {
  header: string;
  body: string;
  footer: string;
  buttons: DraftButton[];
  /** By part and variable, as in `body.1`: the header and the body each number their own. */
  examples: Record<string, string>;
}

export const EMPTY_DRAFT: Draft = { header: "", body: "", footer: "", buttons: [], examples: {} };

/** Splitting by this leaves the variables' names at the odd places. */
export const VARIABLE = /\{\{\s*(\w+)\s*\}\}/;

/** In the order that the API takes their examples: numbered ones by number, named ones as they appear. */
export function variablesOf(text: string): string[] {
  const names = [...new Set(text.split(VARIABLE).filter((_, index) => index % 2))];
  return names.every((name) => /^\d+$/.test(name)) ? names.sort((a, b) => Number(a) - Number(b)) : names;
}

/** "Order ready" becomes `order_ready`. */
export const toTemplateName = (typed: string) =>
  typed
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, "_");

export function toComponents(draft: Draft): Component[] {
  const texts = (["header", "body", "footer"] as const)
    .filter((type) => draft[type].trim())
    .map((type) => {
      const examples = variablesOf(draft[type]).map((name) => draft.examples[`${type}.${name}`]?.trim() ?? "");
      return { type, text: draft[type].trim(), examples: examples.length > 0 ? examples : undefined };
    });
  const buttons = draft.buttons.map(({ type, text, target }) => ({
    type,
    text: text.trim(),
    url: type === "url" ? target.trim() : undefined,
    phone: type === "phone_number" ? target.trim() : undefined,
  }));
  return buttons.length > 0 ? [...texts, { type: "buttons", buttons }] : texts;
}

/** A component with no type is the body. */
export const partOf = (components: Component[], part: string) =>
  components.find(
    ({ type, text, buttons }) => (type?.trim().toLowerCase() || (buttons && !text ? "buttons" : "body")) === part,
  );
