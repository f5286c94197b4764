import * as v from "valibot";
import { limitedText } from "./errors.ts";

const isDistinct = (values: string[]) => new Set(values).size === values.length;
const caption = v.optional(v.pipe(v.string(), v.maxLength(1024, "must be at most 1024 characters long")));
const source = {
  id: v.optional(v.pipe(v.union([v.string(), v.number()]), v.transform(String))),
  link: v.optional(v.string()),
};

const frame = {
  header: v.optional(v.strictObject({ type: v.literal("text"), text: limitedText(60) })),
  body: v.strictObject({ text: limitedText(1024) }),
  footer: v.optional(v.strictObject({ text: limitedText(60) })),
};

const replyButtons = v.pipe(
  v.array(
    v.strictObject({
      type: v.literal("reply"),
      reply: v.strictObject({ id: limitedText(256), title: limitedText(20) }),
    }),
  ),
  v.check((all) => all.length >= 1 && all.length <= 3, "must hold 1 to 3 buttons"),
  v.check((all) => isDistinct(all.map(({ reply }) => reply.id)), "duplicate button id"),
  v.check((all) => isDistinct(all.map(({ reply }) => reply.title)), "duplicate button title"),
);

const row = v.strictObject({ id: limitedText(200), title: limitedText(24), description: v.optional(limitedText(72)) });
const sections = v.pipe(
  v.array(
    v.strictObject({ title: v.optional(limitedText(24)), rows: v.pipe(v.array(row), v.nonEmpty("needs a row")) }),
  ),
  v.nonEmpty("needs a section"),
  v.check((all) => all.flatMap(({ rows }) => rows).length <= 10, "must hold at most 10 rows in total"),
  v.check((all) => isDistinct(all.flatMap(({ rows }) => rows.map(({ id }) => id))), "duplicate row id"),
  v.check((all) => all.length === 1 || all.every(({ title }) => title), "each of several sections needs a title"),
);

const link = v.strictObject({
  display_text: limitedText(20),
  url: v.pipe(v.string(), v.regex(/^https?:\/\/\S+$/i, "must be an http or https URL")),
});

const interactive = v.variant("type", [
  v.strictObject({ type: v.literal("button"), ...frame, action: v.strictObject({ buttons: replyButtons }) }),
  v.strictObject({ type: v.literal("list"), ...frame, action: v.strictObject({ button: limitedText(20), sections }) }),
  v.strictObject({
    type: v.literal("cta_url"),
    ...frame,
    action: v.strictObject({ name: v.literal("cta_url"), parameters: link }),
  }),
]);

const parameter = v.object({
  type: v.string(),
  text: v.optional(v.string()),
  payload: v.optional(v.string()),
  parameter_name: v.optional(v.string()),
});
const lowerCase = v.pipe(v.string(), v.toLowerCase());
const component = v.object({
  type: v.pipe(lowerCase, v.picklist(["header", "body", "button"])),
  sub_type: v.optional(lowerCase),
  index: v.optional(v.pipe(v.union([v.string(), v.number()]), v.transform(Number))),
  parameters: v.optional(v.array(parameter), []),
});
const template = v.object({
  name: v.string(),
  language: v.object({ code: v.string() }),
  components: v.optional(v.array(component), []),
});

const envelope = {
  messaging_product: v.literal("whatsapp"),
  recipient_type: v.optional(v.literal("individual")),
  to: v.optional(v.string()),
  recipient: v.optional(v.string()),
  context: v.optional(v.object({ message_id: v.string() })),
  biz_opaque_callback_data: v.optional(limitedText(512)),
};

export const sendSchema = v.variant("type", [
  v.object({
    ...envelope,
    type: v.optional(v.literal("text"), "text"),
    text: v.strictObject({ body: limitedText(4096), preview_url: v.optional(v.boolean()) }),
  }),
  v.object({ ...envelope, type: v.literal("image"), image: v.strictObject({ ...source, caption }) }),
  v.object({ ...envelope, type: v.literal("video"), video: v.strictObject({ ...source, caption }) }),
  v.object({
    ...envelope,
    type: v.literal("document"),
    document: v.strictObject({ ...source, caption, filename: v.optional(v.string()) }),
  }),
  v.object({
    ...envelope,
    type: v.literal("audio"),
    audio: v.strictObject({ ...source, voice: v.optional(v.boolean()) }),
  }),
  v.object({ ...envelope, type: v.literal("sticker"), sticker: v.strictObject(source) }),
  v.object({
    ...envelope,
    type: v.literal("reaction"),
    reaction: v.strictObject({ message_id: v.string(), emoji: v.string() }),
  }),
  v.object({ ...envelope, type: v.literal("interactive"), interactive }),
  v.object({ ...envelope, type: v.literal("template"), template }),
]);

export const readSchema = v.object({
  messaging_product: v.literal("whatsapp"),
  status: v.literal("read"),
  message_id: v.string(),
  typing_indicator: v.optional(v.strictObject({ type: v.literal("text") })),
});

export type Send = v.InferOutput<typeof sendSchema>;
export type Interactive = v.InferOutput<typeof interactive>;
export type TemplateUse = v.InferOutput<typeof template>;
