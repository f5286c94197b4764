import * as v from "valibot";
import { idSchema } from "./ids.ts";
import { Timestamp } from "./resources.ts";
import { fields, maybe, text } from "./validate.ts";

export const TemplateCategory = v.picklist(["marketing", "utility", "authentication"]);

const Button = fields({ type: maybe(text(32)), text: text(1024), url: maybe(text(2048)), phone: maybe(text(32)) });

export const TemplateComponent = fields({
  type: maybe(text(32)),
  format: maybe(text(32)),
  text: maybe(text(1024)),
  buttons: maybe(v.pipe(v.array(Button), v.maxLength(10))),
  /** A sample of each variable, in order, for the reviewers. */
  examples: maybe(v.pipe(v.array(text(1024)), v.maxLength(100))),
});

export const Template = v.strictObject({
  id: idSchema("tpl"),
  sender: idSchema("snd"),
  name: v.string(),
  language: v.string(),
  category: TemplateCategory,
  status: v.picklist(["pending", "approved", "rejected", "paused", "disabled"]),
  components: v.array(TemplateComponent),
  created_at: Timestamp,
  rejection_reason: v.optional(v.string()),
});
export type Template = v.InferOutput<typeof Template>;

export type TemplateDraft = Pick<Template, "name" | "language" | "category" | "components">;
