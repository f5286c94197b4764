import * as v from "valibot";
import { CHANNEL_NAMES } from "./channels.ts";
import { Content } from "./content.ts";
import { idSchema } from "./ids.ts";
import { KeyScope } from "./rights.ts";
import { ErrorObject } from "./service-error.ts";

export const Timestamp = v.pipe(v.string(), v.isoTimestamp());
const Count = v.pipe(v.number(), v.integer());
const Pairs = v.record(v.string(), v.string());

export const ChannelName = v.picklist(Object.keys(CHANNEL_NAMES) as (keyof typeof CHANNEL_NAMES)[]);
export type ChannelName = v.InferOutput<typeof ChannelName>;

export const DeliveredAs = v.strictObject({ type: v.string(), reason: v.string() });
export type DeliveredAs = v.InferOutput<typeof DeliveredAs>;

/** Who answers a conversation. */
export const Control = v.picklist(["agent", "human"]);
export type Control = v.InferOutput<typeof Control>;

/** Who, on the app's side, wrote a message. */
export const Author = v.picklist(["agent", "human", "system"]);
export type Author = v.InferOutput<typeof Author>;

export const ConversationKind = v.picklist(["direct", "group"]);

/** What a sender keeps of the talk in groups. */
export const Groups = v.picklist(["off", "addressed", "context", "all"]);
export type Groups = v.InferOutput<typeof Groups>;

export const Message = v.strictObject({
  id: idSchema("msg"),
  conversation: idSchema("conv"),
  direction: v.picklist(["in", "out"]),
  status: v.picklist(["received", "queued", "sent", "delivered", "read", "failed", "unsent"]),
  content: Content,
  livemode: v.boolean(),
  created_at: Timestamp,
  updated_at: Timestamp,
  author: v.optional(Author),
  author_name: v.optional(v.string()),
  broadcast: v.optional(idSchema("bc")),
  /** In a group: who wrote it, and whether to the bot. */
  from: v.optional(idSchema("ct")),
  addressed: v.optional(v.boolean()),
  then_control: v.optional(Control),
  channel_message_id: v.optional(v.string()),
  reply_to: v.optional(idSchema("msg")),
  metadata: v.optional(Pairs),
  delivered_as: v.optional(DeliveredAs),
  error: v.optional(ErrorObject),
  /** For a message that the channel shows in several. */
  parts: v.optional(v.strictObject({ total: Count, sent: Count })),
  turn: v.optional(idSchema("turn")),
  if_latest: v.optional(idSchema("msg")),
  /** While it waits for its `send_at`. */
  scheduled: v.optional(v.literal(true)),
  send_at: v.optional(Timestamp),
  expires_at: v.optional(Timestamp),
  edited_at: v.optional(Timestamp),
  edit_of: v.optional(idSchema("msg")),
  album: v.optional(v.string()),
  /** The channel's own structure for what arrived as readable text, such as a location. */
  original: v.optional(v.looseObject({ type: v.string() })),
  /** Only in the log, after the contact was erased. */
  erased: v.optional(v.literal(true)),
});
export type Message = v.InferOutput<typeof Message>;

export const Contact = v.strictObject({
  id: idSchema("ct"),
  /** Absent only from what an earlier version logged. */
  kind: v.optional(v.picklist(["person", "group"])),
  is_bot: v.optional(v.literal(true)),
  channel: ChannelName,
  display_name: v.optional(v.string()),
  address: v.strictObject({
    user_id: v.optional(v.string()),
    username: v.optional(v.string()),
    phone: v.optional(v.string()),
    handle: v.optional(v.string()),
  }),
  external_id: v.optional(v.string()),
  metadata: v.optional(Pairs),
  livemode: v.boolean(),
  created_at: Timestamp,
});
export type Contact = v.InferOutput<typeof Contact>;

export const Conversation = v.strictObject({
  id: idSchema("conv"),
  app: idSchema("app"),
  channel: ChannelName,
  sender: idSchema("snd"),
  contact: idSchema("ct"),
  kind: ConversationKind,
  title: v.optional(v.string()),
  parent: v.optional(idSchema("conv")),
  livemode: v.boolean(),
  opted_in: v.boolean(),
  opted_out_at: v.optional(Timestamp),
  marketing_opted_out_at: v.optional(Timestamp),
  control: Control,
  created_at: Timestamp,
  last_inbound_at: v.optional(Timestamp),
  window_open_until: v.optional(Timestamp),
  metadata: v.optional(Pairs),
});
export type Conversation = v.InferOutput<typeof Conversation>;

export const Access = v.picklist(["open", "invited"]);

export const Sender = v.strictObject({
  id: idSchema("snd"),
  channel: ChannelName,
  kind: v.picklist(["shared", "dedicated"]),
  status: v.picklist(["active", "pending", "throttled", "flagged", "banned"]),
  status_reason: v.optional(v.string()),
  /** Why the sender's inbound messages have not been readable for a while. */
  problem: v.optional(
    v.strictObject({
      code: v.picklist(["polling_conflict", "channel_unreachable", "webhook_refused"]),
      message: v.string(),
      since: Timestamp,
    }),
  ),
  livemode: v.boolean(),
  display_name: v.string(),
  address: v.strictObject({
    username: v.optional(v.string()),
    phone: v.optional(v.string()),
    handle: v.optional(v.string()),
    link: v.string(),
  }),
  can_start: v.boolean(),
  /** Only a dedicated sender has it. */
  access: v.optional(Access),
  /** Absent only from what an earlier version logged. */
  groups: v.optional(Groups),
  wake_words: v.optional(v.array(v.string())),
  /** While `groups` is `off`. */
  group_ignored_at: v.optional(Timestamp),
  quality_rating: v.optional(v.picklist(["green", "yellow", "red"])),
  /** What to give the vendor so that it calls this service. Only in the answer to connecting. */
  webhook: v.optional(v.strictObject({ url: v.string(), verify_token: v.string() })),
  join_code: v.optional(v.string()),
  throttled_until: v.optional(Timestamp),
  created_at: Timestamp,
});
export type Sender = v.InferOutput<typeof Sender>;

/** What a channel last learned of a sender. Only the rating means anything outside the channel's folder. */
export type SenderState = Pick<Sender, "quality_rating"> & Record<string, string | number | boolean | undefined>;

export const Account = v.strictObject({
  id: idSchema("acct"),
  name: v.string(),
  plan: v.string(),
  created_at: Timestamp,
});
export type Account = v.InferOutput<typeof Account>;

export const App = v.strictObject({
  id: idSchema("app"),
  account: idSchema("acct"),
  name: v.string(),
  api_version: v.string(),
  settings: v.strictObject({
    transcription: v.boolean(),
    auto_read: v.boolean(),
    inbound_edits: v.boolean(),
    window_closing: v.optional(v.boolean()),
    opt_out_words: v.optional(v.array(v.string())),
  }),
  sandbox_join_code: v.string(),
  created_at: Timestamp,
});
export type App = v.InferOutput<typeof App>;

export const ApiKey = v.strictObject({
  id: idSchema("key"),
  mode: v.picklist(["test", "live"]),
  last4: v.string(),
  scopes: v.array(KeyScope),
  created_at: Timestamp,
  expires_at: v.optional(Timestamp),
});
export type ApiKey = v.InferOutput<typeof ApiKey>;

export const Allowance = v.strictObject({
  tier: v.picklist(["anonymous", "signed_in"]),
  scope: v.string(),
  channels: v.array(ChannelName),
  contacts: v.strictObject({ limit: Count, used: Count }),
  messages_per_contact: Count,
  messages: v.strictObject({ limit: Count, used: Count, remaining: Count }),
  upgrade: v.string(),
  expires_at: v.optional(Timestamp),
});
export type Allowance = v.InferOutput<typeof Allowance>;
