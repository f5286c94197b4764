import * as v from "valibot";
import { idSchema } from "./ids.ts";
import { MAX_TEXT_CHARACTERS } from "./limits.ts";
import { exactlyOne, fields, filledText, maybe, text } from "./validate.ts";

export const TemplateName = v.pipe(v.string(), v.regex(/^[a-z0-9_]{1,512}$/, "must be 1 to 512 of a-z, 0-9 and _"));
export const TemplateLanguage = filledText(35);

export const Format = v.picklist(["plain", "markdown"]);
const Text = filledText(MAX_TEXT_CHARACTERS);
const MediaKind = v.picklist(["image", "video", "audio", "document", "sticker"]);
export type MediaKind = v.InferOutput<typeof MediaKind>;

const Button = v.pipe(
  fields({ id: maybe(filledText(256)), url: maybe(v.pipe(filledText(2048), v.trim())), label: filledText(256) }),
  v.check(({ id, url }) => !id !== !url, "must have either `id` or `url`"),
  exactlyOne("id", "url"),
);
export type Button = v.InferOutput<typeof Button>;

const Strings = v.pipe(v.array(text(1024)), v.maxLength(100));

const SentContent = v.variant("type", [
  v.strictObject({ type: v.literal("text"), text: Text, format: maybe(Format) }),
  v.strictObject({
    type: v.literal("media"),
    file_id: idSchema("file"),
    caption: maybe(text(MAX_TEXT_CHARACTERS)),
    format: maybe(Format),
    kind: maybe(MediaKind),
  }),
  v.strictObject({
    type: v.literal("voice"),
    file_id: idSchema("file"),
    duration_seconds: maybe(v.pipe(v.number(), v.minValue(0), v.maxValue(86_400))),
  }),
  v.strictObject({
    type: v.literal("buttons"),
    text: Text,
    format: maybe(Format),
    buttons: v.pipe(v.array(Button), v.minLength(1), v.maxLength(10)),
    once: maybe(v.boolean()),
    for: maybe(v.pipe(v.array(idSchema("ct")), v.minLength(1), v.maxLength(100))),
  }),
  v.strictObject({ type: v.literal("reaction"), message: idSchema("msg"), emoji: text(32) }),
  v.strictObject({
    type: v.literal("template"),
    name: TemplateName,
    language: TemplateLanguage,
    parameters: maybe(fields({ header: maybe(Strings), body: maybe(Strings), buttons: maybe(Strings) })),
  }),
]);
export type SentContent = v.InferOutput<typeof SentContent>;

/** Content as an agent gives it, where a bare string is plain text. */
export const ContentInput = v.pipe(
  v.union([Text, SentContent]),
  v.transform((content): SentContent => (typeof content === "string" ? { type: "text", text: content } : content)),
);

const aboutFile = {
  url: v.optional(v.string()),
  mime_type: v.optional(v.string()),
  size_bytes: v.optional(v.number()),
  filename: v.optional(v.string()),
};
const maybeText = v.optional(v.string());
const maybeTexts = v.optional(v.array(v.string()));

/** Content as a message shows it, in either direction. */
export const Content = v.variant("type", [
  v.strictObject({ type: v.literal("text"), text: v.string(), format: v.optional(Format) }),
  v.strictObject({
    type: v.literal("media"),
    file_id: idSchema("file"),
    caption: maybeText,
    format: v.optional(Format),
    kind: v.optional(MediaKind),
    ...aboutFile,
  }),
  v.strictObject({
    type: v.literal("voice"),
    file_id: idSchema("file"),
    duration_seconds: v.optional(v.number()),
    caption: maybeText,
    transcript: maybeText,
    transcript_error: maybeText,
    ...aboutFile,
  }),
  v.strictObject({
    type: v.literal("buttons"),
    text: v.string(),
    format: v.optional(Format),
    buttons: v.array(v.strictObject({ id: maybeText, url: maybeText, label: v.string() })),
    once: v.optional(v.boolean()),
    for: v.optional(v.array(idSchema("ct"))),
  }),
  v.strictObject({ type: v.literal("reaction"), message: idSchema("msg"), emoji: v.string() }),
  v.strictObject({
    type: v.literal("template"),
    name: v.string(),
    language: v.string(),
    parameters: v.optional(v.strictObject({ header: maybeTexts, body: maybeTexts, buttons: maybeTexts })),
  }),
  v.strictObject({
    type: v.literal("button_reply"),
    button_id: v.string(),
    label: v.string(),
    message: idSchema("msg"),
  }),
  v.strictObject({
    type: v.literal("file_blocked"),
    reason: v.string(),
    filename: maybeText,
    mime_type: maybeText,
    size_bytes: v.optional(v.number()),
    caption: maybeText,
  }),
]);
export type Content = v.InferOutput<typeof Content>;
