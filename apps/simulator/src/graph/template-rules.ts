import * as v from "valibot";
import { GraphError, limitedText, parseParams } from "./errors.ts";

export const VARIABLE = /\{\{(\w+)\}\}/g;

const upperCase = v.pipe(v.string(), v.toUpperCase());
/** Meta takes these words in either case. */
const withUpperType = v.looseObject({ type: upperCase });
const namedExamples = v.optional(v.array(v.object({ param_name: v.string(), example: v.string() })));

const button = v.pipe(
  withUpperType,
  v.variant("type", [
    v.object({ type: v.literal("QUICK_REPLY"), text: limitedText(25) }),
    v.object({
      type: v.literal("URL"),
      text: limitedText(25),
      url: limitedText(2000),
      example: v.optional(v.array(v.string())),
    }),
    v.object({ type: v.literal("PHONE_NUMBER"), text: limitedText(25), phone_number: limitedText(20) }),
  ]),
);
const buttons = v.pipe(
  v.array(button),
  v.check((all) => all.length >= 1 && all.length <= 10, "must hold 1 to 10 buttons"),
  v.check((all) => all.filter(({ type }) => type === "URL").length <= 2, "may hold two URL buttons"),
  v.check((all) => all.filter(({ type }) => type === "PHONE_NUMBER").length <= 1, "may hold one phone number"),
  v.check(
    (all) => !/q-+q/.test(all.map(({ type }) => (type === "QUICK_REPLY" ? "q" : "-")).join("")),
    "quick replies must be adjacent",
  ),
);

const component = v.pipe(
  withUpperType,
  v.variant("type", [
    v.object({
      type: v.literal("HEADER"),
      format: v.pipe(upperCase, v.literal("TEXT")),
      text: limitedText(60),
      example: v.optional(
        v.object({ header_text: v.optional(v.array(v.string())), header_text_named_params: namedExamples }),
      ),
    }),
    v.object({
      type: v.literal("BODY"),
      text: limitedText(1024),
      example: v.optional(
        v.object({ body_text: v.optional(v.array(v.array(v.string()))), body_text_named_params: namedExamples }),
      ),
    }),
    v.object({ type: v.literal("FOOTER"), text: limitedText(60) }),
    v.object({ type: v.literal("BUTTONS"), buttons }),
  ]),
);

const draftSchema = v.object({
  name: v.pipe(v.string(), v.regex(/^[a-z0-9_]{1,512}$/, "may hold only lower-case letters, digits and underscores")),
  language: v.pipe(v.string(), v.regex(/^[a-z]{2,3}(_[A-Z]{2,3})?$/, "is not a language code")),
  category: v.pipe(upperCase, v.picklist(["MARKETING", "UTILITY", "AUTHENTICATION"])),
  parameter_format: v.optional(v.pipe(upperCase, v.picklist(["POSITIONAL", "NAMED"])), "POSITIONAL"),
  components: v.pipe(
    v.array(component),
    v.check((all) => all.some(({ type }) => type === "BODY"), "needs a BODY"),
    v.check((all) => new Set(all.map(({ type }) => type)).size === all.length, "may hold one of each type"),
  ),
});

export type TemplateDraft = v.InferOutput<typeof draftSchema>;

export function variablesOf(text: string): string[] {
  return [...new Set(Array.from(text.matchAll(VARIABLE), ([, name = ""]) => name))];
}

/** Checks what Meta checks before any review. */
export function readDraft(input: unknown): TemplateDraft {
  const draft = parseShape(input);
  const isNamed = draft.parameter_format === "NAMED";
  for (const part of draft.components) {
    if (part.type === "BUTTONS") continue;
    const names = variablesOf(part.text);
    if (names.length === 0) continue;
    if (part.type === "FOOTER") throw new GraphError(100, "A FOOTER cannot have variables.");
    if (part.type === "HEADER" && names.length > 1) throw new GraphError(100, "A HEADER can have one variable.");
    if (part.type === "BODY" && /^\s*\{\{\w+\}\}|\{\{\w+\}\}\s*$/.test(part.text)) {
      throw new GraphError(2388299, "Variables cannot be at the start or end of the template.");
    }
    const isWellNamed = isNamed
      ? names.every((name) => /^[a-z_][a-z0-9_]*$/.test(name))
      : names.every((_, index) => names.includes(String(index + 1)));
    if (!isWellNamed) throw new GraphError(100, `The variables of ${part.type} are not ${draft.parameter_format}.`);
    const [listed, named] =
      part.type === "BODY"
        ? [part.example?.body_text?.[0], part.example?.body_text_named_params]
        : [part.example?.header_text, part.example?.header_text_named_params];
    const hasExamples = isNamed
      ? names.every((name) => named?.some(({ param_name, example }) => param_name === name && example))
      : listed?.length === names.length && listed.every(Boolean);
    if (!hasExamples) throw new GraphError(100, `Every variable of ${part.type} needs an example.`);
  }
  return draft;
}

/** The 131xxx codes belong to messages, so every fault here is 100. */
function parseShape(input: unknown): TemplateDraft {
  try {
    return parseParams(draftSchema, input);
  } catch (error) {
    throw error instanceof GraphError ? new GraphError(100, error.details) : error;
  }
}
