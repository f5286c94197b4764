import * as v from "valibot";
import { ChannelName, Timestamp } from "./resources.ts";

/** `fallback`: shown only if the send has `fallback: "auto"`. */
const Support = v.picklist(["native", "fallback", "unsupported"]);

const Abilities = v.strictObject({
  content: v.strictObject({
    text: Support,
    media: Support,
    voice: Support,
    buttons: Support,
    reaction: Support,
    template: Support,
  }),
  actions: v.strictObject({
    reply_to: v.boolean(),
    edit: v.boolean(),
    unsend: v.boolean(),
    typing: v.boolean(),
    read: v.boolean(),
  }),
  limits: v.record(v.string(), v.number()),
});
export type Abilities = v.InferOutput<typeof Abilities>;

export const Capabilities = v.strictObject({
  channel: ChannelName,
  window: v.strictObject({ open: v.boolean(), until: v.optional(Timestamp) }),
  ...Abilities.entries,
});
