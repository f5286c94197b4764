import * as v from "valibot";
import { Event } from "./events.ts";
import { idSchema } from "./ids.ts";
import { Allowance, ApiKey, App, ChannelName, Contact, Conversation, Message, Sender, Timestamp } from "./resources.ts";
import { MemberRole } from "./rights.ts";

// What `/admin/api` answers. Only the dashboard reads it, so it is no part of the public API.

const Count = v.pipe(v.number(), v.integer());

export const Mode = ApiKey.entries.mode;
export type Mode = v.InferOutput<typeof Mode>;

export const AppSummary = v.strictObject({
  app: App,
  status: v.picklist(["active", "suspended", "deleted"]),
  allowance: v.optional(Allowance),
  /** How an app came to be that belongs to nobody. Only an operator sees one. */
  ownerless: v.optional(v.picklist(["sandbox", "command_line"])),
  /** The caller's, unless they see the app as an operator. */
  role: v.optional(MemberRole),
  /** The account's name, if it is not the caller's own. */
  team: v.optional(v.string()),
});
export type AppSummary = v.InferOutput<typeof AppSummary>;

export const KeyRecord = v.strictObject({ ...ApiKey.entries, revoked_at: v.optional(Timestamp) });
export type KeyRecord = v.InferOutput<typeof KeyRecord>;

export const NewKey = v.strictObject({ ...KeyRecord.entries, key: v.string() });
export type NewKey = v.InferOutput<typeof NewKey>;

export const Checklist = v.strictObject({
  key: v.boolean(),
  /** In live mode: a sender is connected. */
  joined: v.boolean(),
  first_message: v.boolean(),
  first_reply: v.boolean(),
});
export type Checklist = v.InferOutput<typeof Checklist>;

/** A message as its person saw it: `content` is the fallback, if that went. */
export const ChatMessage = v.strictObject({
  ...Message.entries,
  seen_at: Timestamp,
  from_name: v.optional(v.string()),
  /** The type of the content that the fallback replaced. */
  in_place_of: v.optional(v.string()),
  template_text: v.optional(v.string()),
});
export type ChatMessage = v.InferOutput<typeof ChatMessage>;

export const QueueFilter = v.picklist(["all", "awaiting", "failed"]);
export type QueueFilter = v.InferOutput<typeof QueueFilter>;

/** The inbox's `after` is the id of a row's conversation. */
export const InboxRow = v.strictObject({
  conversation: Conversation,
  contact: Contact,
  /** The conversation's last, or the one that a search found. */
  message: v.optional(ChatMessage),
  /** In the queue: since when the contact awaits an answer from staff. */
  awaiting_since: v.optional(Timestamp),
  blocked_at: v.optional(Timestamp),
  /** The member of staff who has the conversation. */
  taken_by: v.optional(v.string()),
  /** The agent has used up its attempts at the contact's last messages. */
  turn_failed: v.optional(v.literal(true)),
});
export type InboxRow = v.InferOutput<typeof InboxRow>;

/** The conversations that need a person, and the ids of those that await an answer. */
export interface QueueSize {
  total: number;
  awaiting: string[];
}

export const RecentEvents = v.strictObject({
  data: v.array(Event),
  has_more: v.boolean(),
  /** The id to long-poll `after`. Absent while the log is empty. */
  head: v.optional(idSchema("evt")),
});
export type RecentEvents = v.InferOutput<typeof RecentEvents>;

export const StatsRange = v.picklist(["1h", "24h", "7d", "30d"], "must be 1h, 24h, 7d or 30d");
export type StatsRange = v.InferOutput<typeof StatsRange>;

const StatsTotals = v.strictObject({
  received: Count,
  sent: Count,
  failed: Count,
  /** Attempts at deliveries that failed. */
  webhook_failures: Count,
  reply_p50_ms: v.optional(v.number()),
  reply_p95_ms: v.optional(v.number()),
});
export type StatsTotals = v.InferOutput<typeof StatsTotals>;

const StatsBucket = v.strictObject({ at: Timestamp, ...StatsTotals.entries });
export type StatsBucket = v.InferOutput<typeof StatsBucket>;

export const Stats = v.strictObject({
  bucket_seconds: Count,
  /** Oldest first, with the empty ones. */
  buckets: v.array(StatsBucket),
  totals: StatsTotals,
  /** Set if the range holds too much to count: what is older than this is left out. */
  counted_from: v.optional(Timestamp),
});
export type Stats = v.InferOutput<typeof Stats>;

export const OperatorApp = v.strictObject({
  ...AppSummary.entries,
  /** Absent for a sandbox app that nobody has claimed. */
  owner: v.optional(v.strictObject({ name: v.string(), email: v.optional(v.string()) })),
});
export type OperatorApp = v.InferOutput<typeof OperatorApp>;

export const OperatorLine = v.strictObject({ ...Sender.entries, app: v.optional(idSchema("app")) });
export type OperatorLine = v.InferOutput<typeof OperatorLine>;

export const ClusterState = v.strictObject({
  workers: v.array(v.strictObject({ role: v.string(), count: Count })),
  backlog: v.array(
    v.strictObject({
      kind: v.picklist(["send", "webhook", "inbound"]),
      state: v.picklist(["running", "postponed", "capped", "due"]),
      items: Count,
      oldest_seconds: v.number(),
      overdue_seconds: v.number(),
    }),
  ),
  senders: v.array(v.strictObject({ kind: v.string(), state: v.string(), count: Count })),
  set_aside: v.array(v.strictObject({ kind: v.string(), count: Count })),
  standby: v.array(v.strictObject({ role: v.string(), process: v.string(), setting: v.string() })),
});
export type ClusterState = v.InferOutput<typeof ClusterState>;

export const SessionInfo = v.strictObject({
  user: v.optional(
    v.strictObject({
      id: v.string(),
      name: v.string(),
      email: v.optional(v.string()),
      provider: v.string(),
      is_operator: v.boolean(),
      is_guest: v.boolean(),
    }),
  ),
  csrf_token: v.optional(v.string()),
  providers: v.array(v.strictObject({ id: v.string(), name: v.string() })),
  base_url: v.string(),
  channels: v.array(ChannelName),
  simulator_url: v.optional(v.string()),
});
export type SessionInfo = v.InferOutput<typeof SessionInfo>;
