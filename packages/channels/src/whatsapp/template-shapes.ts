import type { TemplateDraft } from "@switchboard/shared/contract/templates";
import type { VendorTemplate } from "../news.ts";
import { textOf } from "../untrusted.ts";

// What submitting, listing and sending a template must agree on.

export type Component = TemplateDraft["components"][number];
export type TemplateButton = NonNullable<Component["buttons"]>[number];

const STATUSES = new Map<unknown, VendorTemplate["status"]>([
  ["PENDING", "pending"],
  ["IN_APPEAL", "pending"],
  ["APPROVED", "approved"],
  ["REINSTATED", "approved"],
  // A warning: the template still goes out.
  ["FLAGGED", "approved"],
  ["REJECTED", "rejected"],
  ["PAUSED", "paused"],
  ["DISABLED", "disabled"],
  ["ARCHIVED", "disabled"],
  ["LIMIT_EXCEEDED", "disabled"],
  ["PENDING_DELETION", "disabled"],
  ["DELETED", "disabled"],
]);

/** Meta's status or event in our terms, if it is one that we know. */
export function readStanding(
  event: unknown,
  reason?: unknown,
): Pick<VendorTemplate, "status" | "rejectionReason"> | undefined {
  const status = STATUSES.get(event);
  if (status !== "rejected") return status && { status };
  return { status, rejectionReason: (reason !== "NONE" && textOf(reason)) || "No reason was given." };
}

export const typeOf = ({ type, text, buttons }: Component) =>
  type?.trim().toLowerCase() || (buttons && !text ? "buttons" : "body");

export const buttonTypeOf = ({ type, url, phone }: TemplateButton) =>
  type
    ?.trim()
    .toLowerCase()
    .replace(/^phone$/, "phone_number") || (url ? "url" : phone ? "phone_number" : "quick_reply");

/** Any component may carry buttons here, while Meta keeps them all in one. */
export const buttonsOf = (components: Component[]) => components.flatMap(({ buttons = [] }) => buttons);

export const isNumbered = (variable: string) => /^\d+$/.test(variable);

/** The variables of a text, in the order of their values: numbered ones by number, named ones as they appear. */
export function variablesOf(text = ""): string[] {
  const names = [...new Set(Array.from(text.matchAll(/\{\{\s*(\w+)\s*\}\}/g), ([, name = ""]) => name))];
  return names.every(isNumbered) ? names.sort((a, b) => Number(a) - Number(b)) : names;
}
