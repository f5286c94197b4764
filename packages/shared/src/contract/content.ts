import * as v from "valibot";
import { MAX_TEXT_CHARACTERS } from "./limits.ts";
import { fields, filledText, maybe, text } from "./validate.ts";

export const TemplateName = v.pipe(v.string(), v.regex(/^[a-z0-9_]{1,512}$/, "must be 1 to 512 of a-z, 0-9 and _"));
export const TemplateLanguage = filledText(35);

const Format = v.picklist(["plain", "markdown"]);
const Text = filledText(MAX_TEXT_CHARACTERS);

const TextContent = v.strictObject({ type: v.literal("text"), text: Text, format: maybe(Format) });

const Strings = v.pipe(v.array(text(1024)), v.maxLength(100));
const TemplateContent = v.strictObject({
  type: v.literal("template"),
  name: TemplateName,
  language: TemplateLanguage,
  parameters: maybe(fields({ header: maybe(Strings), body: maybe(Strings), buttons: maybe(Strings) })),
});

const SentContent = v.variant("type", [TextContent, TemplateContent]);
export type SentContent = v.InferOutput<typeof SentContent>;

/** Content as an agent gives it, where a bare string is plain text. */
export const ContentInput = v.pipe(
  v.union([Text, SentContent]),
  v.transform((content): SentContent => (typeof content === "string" ? { type: "text", text: content } : content)),
);

export const Content = v.variant("type", [
  v.strictObject({ type: v.literal("text"), text: v.string(), format: v.optional(Format) }),
  TemplateContent,
]);
export type Content = v.InferOutput<typeof Content>;
