import * as v from "valibot";
import { MAX_TEXT_CHARACTERS } from "./limits.ts";
import { filledText, maybe } from "./validate.ts";

const Format = v.picklist(["plain", "markdown"]);
const Text = filledText(MAX_TEXT_CHARACTERS);

const TextContent = v.strictObject({ type: v.literal("text"), text: Text, format: maybe(Format) });

const SentContent = v.variant("type", [TextContent]);
export type SentContent = v.InferOutput<typeof SentContent>;

/** Content as an agent gives it, where a bare string is plain text. */
export const ContentInput = v.pipe(
  v.union([Text, SentContent]),
  v.transform((content): SentContent => (typeof content === "string" ? { type: "text", text: content } : content)),
);

export const Content = v.variant("type", [
  v.strictObject({ type: v.literal("text"), text: v.string(), format: v.optional(Format) }),
]);
export type Content = v.InferOutput<typeof Content>;
