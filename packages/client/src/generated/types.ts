// Made from the OpenAPI document by `npm run generate -w @switchboard/client`. Do not edit.

/** All that a person has written since the agent last finished with them, leased to one holder. */
export interface TurnObject {
  id: string;
  /** See [a turn's states](/docs/turns#states). */
  status: "open" | "answered" | "superseded" | "taken_over" | "released" | "expired" | "failed";
  reason: "message" | "handed_back" | "started";
  conversation: Conversation;
  contact: Contact;
  /** In a group: who wrote it, reacted, or has the turn. */
  from?: Contact;
  /** What the person wrote, oldest first. */
  messages: TurnMessage[];
  /** The `text` of `messages`, a line each. */
  text: string;
  /** The chat's other messages, in the order that the person saw them. */
  history: TurnMessage[];
  /** What earlier attempts at these messages already sent. */
  sent: TurnMessage[];
  /** 1, and one more for each attempt at these messages that failed or expired. */
  attempt: number;
  /** Once it is answered: the reply's messages, or none if it ended in silence. */
  answer?: TurnMessage[];
  /** Why the attempt failed. */
  error?: string;
  created_at: string;
  /** When the lease runs out. */
  expires_at: string;
}

/** A message with its content as readable `text`. */
export interface TurnMessage {
  id: string;
  conversation: string;
  direction: "in" | "out";
  status: "received" | "queued" | "sent" | "delivered" | "read" | "failed" | "unsent";
  /** See [what can be sent](/docs/content). */
  content: Content;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  created_at: string;
  updated_at: string;
  /** Who on the app's side writes. By default `agent`, which is refused while `control` is `human`. */
  author?: "agent" | "human" | "system";
  author_name?: string;
  broadcast?: string;
  /** In a group: who wrote it, reacted, or has the turn. */
  from?: string;
  /** In a group: whether the message is for the bot. */
  addressed?: boolean;
  /** Sets the conversation's `control` once the message has left. In a reply, once its last piece has. */
  then_control?: "agent" | "human";
  channel_message_id?: string;
  /** The message of the same conversation that this one quotes. */
  reply_to?: string;
  metadata?: Record<string, string>;
  delivered_as?: {
    type: string;
    reason: string;
  };
  error?: ErrorObject;
  parts?: {
    total: number;
    sent: number;
  };
  /** The [turn](/docs/turns) that it belongs to. */
  turn?: string;
  /** The contact's message that this answers. It does not leave if they have [written since](/docs/sending#no-stale-answers). A turn's sends have it unless it is `false`. */
  if_latest?: string;
  /** True while a message waits for its `send_at`. */
  scheduled?: true;
  /** When it [is to leave](/docs/sending#later-or-not-at-all), in any offset and at most 90 days ahead. A past time means now. */
  send_at?: string;
  expires_at?: string;
  edited_at?: string;
  edit_of?: string;
  album?: string;
  original?: {
    type: string;
    [field: string]: unknown;
  };
  erased?: true;
  text: string;
  /** In a group: what the writer is called. */
  from_name?: string;
}

/** One piece of content, from a contact or to one. */
export interface Message {
  id: string;
  conversation: string;
  /** `in` from the contact, `out` from the app. */
  direction: "in" | "out";
  /** See [message states](/docs/sending#message-states). */
  status: "received" | "queued" | "sent" | "delivered" | "read" | "failed" | "unsent";
  /** What was written. */
  content: Content;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  created_at: string;
  /** When the status last changed. */
  updated_at: string;
  /** Who wrote a message of the app's. */
  author?: "agent" | "human" | "system";
  author_name?: string;
  broadcast?: string;
  /** In a group: who wrote it, reacted, or has the turn. */
  from?: string;
  /** In a group: whether the message is for the bot. */
  addressed?: boolean;
  /** Sets the conversation's `control` once the message has left. In a reply, once its last piece has. */
  then_control?: "agent" | "human";
  /** The channel's own id, once it has the message. */
  channel_message_id?: string;
  /** The message of the same conversation that this one quotes. */
  reply_to?: string;
  metadata?: Record<string, string>;
  /** Set when the contact was shown something other than `content`. */
  delivered_as?: {
    type: string;
    reason: string;
  };
  /** Why the message failed. */
  error?: ErrorObject;
  /** For a message shown in several: how many, and how many have gone. */
  parts?: {
    total: number;
    sent: number;
  };
  /** The [turn](/docs/turns) that it belongs to. */
  turn?: string;
  /** The contact's message that this answers. It does not leave if they have [written since](/docs/sending#no-stale-answers). A turn's sends have it unless it is `false`. */
  if_latest?: string;
  /** True while a message waits for its `send_at`. */
  scheduled?: true;
  /** When it [is to leave](/docs/sending#later-or-not-at-all), in any offset and at most 90 days ahead. A past time means now. */
  send_at?: string;
  /** It fails as `expired` unless it has begun to leave by then. */
  expires_at?: string;
  edited_at?: string;
  /** The message that this is the contact's new version of. */
  edit_of?: string;
  /** The same for files that were sent together. */
  album?: string;
  /** The channel's own structure for what arrived as readable text, such as a location. */
  original?: {
    type: string;
    [field: string]: unknown;
  };
  /** Set in the event log once the contact was erased. The content is then empty. */
  erased?: true;
}

/** What a message holds. */
export type Content =
  | TextContent
  | MediaContent
  | VoiceContent
  | ButtonsContent
  | ReactionContent
  | TemplateContent
  | ButtonReplyContent
  | FileBlockedContent;

export interface TextContent {
  type: "text";
  text: string;
  format?: "plain" | "markdown";
}

export interface MediaContent {
  type: "media";
  file_id: string;
  caption?: string;
  format?: "plain" | "markdown";
  kind?: "image" | "video" | "audio" | "document" | "sticker";
  url?: string;
  mime_type?: string;
  size_bytes?: number;
  filename?: string;
}

export interface VoiceContent {
  type: "voice";
  file_id: string;
  duration_seconds?: number;
  caption?: string;
  transcript?: string;
  transcript_error?: string;
  url?: string;
  mime_type?: string;
  size_bytes?: number;
  filename?: string;
}

export interface ButtonsContent {
  type: "buttons";
  text: string;
  format?: "plain" | "markdown";
  buttons: {
    id?: string;
    url?: string;
    label: string;
  }[];
  /** Only [the first tap](/docs/content#one-tap-buttons) counts. */
  once?: boolean;
  /** The contacts whose tap counts. See [approvals](/docs/groups#approvals). */
  for?: string[];
}

export interface ReactionContent {
  type: "reaction";
  message: string;
  emoji: string;
}

export interface TemplateContent {
  type: "template";
  name: string;
  language: string;
  parameters?: {
    header?: string[];
    body?: string[];
    buttons?: string[];
  };
}

export interface ButtonReplyContent {
  type: "button_reply";
  button_id: string;
  label: string;
  message: string;
}

export interface FileBlockedContent {
  type: "file_blocked";
  reason: string;
  filename?: string;
  mime_type?: string;
  size_bytes?: number;
  caption?: string;
}

/** One sender talking with one contact, in a chat or in one of its threads. */
export interface Conversation {
  id: string;
  app: string;
  channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
  sender: string;
  contact: string;
  kind: "direct" | "group";
  /** The name of the group, or of the topic. */
  title?: string;
  /** For a thread or a topic: the conversation of its chat. */
  parent?: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  /** Whether the contact wrote, joined or is recorded as consenting, and has not opted out or blocked the sender since. Setting it to `false` [opts them out](/docs/sending#opting-out). */
  opted_in: boolean;
  /** When the contact opted out. From then on they get only direct answers. */
  opted_out_at?: string;
  /** When the contact told WhatsApp to stop this sender's marketing templates. */
  marketing_opted_out_at?: string;
  /** [Who answers](/docs/sending#handing-over-to-a-person). Under `human`, the agent's sends are refused. */
  control: "agent" | "human";
  created_at: string;
  /** When the contact last wrote. */
  last_inbound_at?: string;
  /** Until when free-form messages may be sent, on a channel that has such a window. */
  window_open_until?: string;
  metadata?: Record<string, string>;
}

/** A person or a group on one channel, as one app and mode know them. */
export interface Contact {
  id: string;
  kind?: "person" | "group";
  /** Set if the channel says that this is another bot. */
  is_bot?: true;
  channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
  display_name?: string;
  address: {
    user_id?: string;
    username?: string;
    phone?: string;
    handle?: string;
  };
  /** Your own id for the person, which an [invite](/docs/api#invites) gives to their contact. */
  external_id?: string;
  metadata?: Record<string, string>;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  created_at: string;
}

/** The bot, line or number that an agent speaks through. */
export interface Sender {
  id: string;
  channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
  /** A `shared` sender is the sandbox's, and a `dedicated` one the app's own. */
  kind: "shared" | "dedicated";
  /** See [sender states](/docs/api#sender-states). */
  status: "active" | "pending" | "throttled" | "flagged" | "banned";
  /** Why the sender is not active. */
  status_reason?: string;
  /** Why the sender's [messages cannot be read](/docs/content#when-a-sender-cannot-be-read). */
  problem?: {
    code: "polling_conflict" | "channel_unreachable" | "webhook_refused";
    message: string;
    since: string;
  };
  /** Whether it belongs to live mode. */
  livemode: boolean;
  display_name: string;
  address: {
    username?: string;
    phone?: string;
    handle?: string;
    /** Opens a chat with the sender. On a shared sender it also joins this app. */
    link: string;
  };
  /** Whether the sender may write first. */
  can_start: boolean;
  /** Who reaches the agent through a dedicated sender. See [invite-only senders](/docs/api#invite-only-senders). */
  access?: "open" | "invited";
  /** What the sender keeps of the talk in [groups](/docs/groups#what-the-agent-hears). */
  groups?: "off" | "addressed" | "context" | "all";
  /** In a group, a message with one of these words or phrases is addressed to the bot. */
  wake_words?: string[];
  /** When the sender last ignored a group, while `groups` is `off`. */
  group_ignored_at?: string;
  /** Meta's rating of a WhatsApp number. */
  quality_rating?: "green" | "yellow" | "red";
  /** What to enter in Meta's console. Only in the answer to connecting a WhatsApp number. */
  webhook?: {
    url: string;
    verify_token: string;
  };
  /** A person joins this app by sending `join` and this code. */
  join_code?: string;
  /** When the sender may start conversations again. */
  throttled_until?: string;
  created_at: string;
}

/** A one-use link that ties whoever opens it to a user of yours. */
export interface Invite {
  id: string;
  sender: string;
  /** Your own id for the person, which an [invite](/docs/api#invites) gives to their contact. */
  external_id: string;
  /** Opens the chat with the invite's code. Shown only this once. */
  link: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  created_at: string;
  expires_at: string;
}

export interface Broadcast {
  id: string;
  sender: string;
  status: "running" | "completed" | "cancelled";
  counts: {
    waiting: number;
    sent: number;
    failed: number;
    skipped: number;
  };
  /** See [what can be sent](/docs/content). */
  content?: Content;
  held_by?: ErrorObject;
  /** When it [is to leave](/docs/sending#later-or-not-at-all), in any offset and at most 90 days ahead. A past time means now. */
  send_at?: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  created_at: string;
  ended_at?: string;
}

export interface BroadcastRecipient {
  id: string;
  index: number;
  address?: string;
  contact?: string;
  status: "waiting" | "sent" | "failed" | "skipped";
  message?: string;
  error?: ErrorObject;
}

/** What a channel can show and do. */
export interface Capabilities {
  channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
  window: {
    open: boolean;
    until?: string;
  };
  /** How each type of content is shown. */
  content: {
    text: "native" | "fallback" | "unsupported";
    media: "native" | "fallback" | "unsupported";
    voice: "native" | "fallback" | "unsupported";
    buttons: "native" | "fallback" | "unsupported";
    reaction: "native" | "fallback" | "unsupported";
    template: "native" | "fallback" | "unsupported";
  };
  actions: {
    /** The message of the same conversation that this one quotes. */
    reply_to: boolean;
    edit: boolean;
    unsend: boolean;
    typing: boolean;
    read: boolean;
  };
  limits: Record<string, number>;
}

/** A file that an app uploaded or a contact sent. */
export interface StoredFile {
  id: string;
  mime_type: string;
  size_bytes: number;
  url: string;
  filename?: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  created_at: string;
  expires_at: string;
}

/** A WhatsApp message that Meta reviews, and that may be sent outside the 24-hour window. */
export interface Template {
  id: string;
  sender: string;
  name: string;
  language: string;
  category: "marketing" | "utility" | "authentication";
  /** Only an `approved` template can be sent. */
  status: "pending" | "approved" | "rejected" | "paused" | "disabled";
  components: {
    type?: string;
    format?: string;
    text?: string;
    buttons?: {
      type?: string;
      text: string;
      url?: string;
      phone?: string;
    }[];
    /** A sample of each variable, in order, for Meta's reviewers. */
    examples?: string[];
  }[];
  created_at: string;
  /** Meta's reason for rejecting it. */
  rejection_reason?: string;
}

/** One entry in the log of an app and mode. `type` decides the shape of `data`. */
export type SwitchboardEvent =
  | MessageReceivedEvent
  | MessageSentEvent
  | MessageDeliveredEvent
  | MessageReadEvent
  | MessageFailedEvent
  | ReactionAddedEvent
  | ReactionRemovedEvent
  | TypingStartedEvent
  | TypingStoppedEvent
  | ConversationStartedEvent
  | ConversationWindowClosingEvent
  | SenderStatusChangedEvent
  | TemplateStatusChangedEvent;

export interface MessageReceivedEvent {
  id: string;
  type: "message.received";
  created_at: string;
  app: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  conversation: {
    id: string;
    channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
    sender: string;
    contact: string;
    /** [Who answers](/docs/sending#handing-over-to-a-person). Under `human`, the agent's sends are refused. */
    control?: "agent" | "human";
    kind?: "direct" | "group";
    title?: string;
    /** For a thread or a topic: the conversation of its chat. */
    parent?: string;
    /** Until when free-form messages may be sent, on a channel that has such a window. */
    window_open_until?: string;
  };
  data: {
    message: Message;
    /** In a webhook to an endpoint with `merge_window_ms`: the turn's messages, oldest first, ending with `message`. */
    burst?: Message[];
    /** In a webhook to an endpoint with `ack_timeout_seconds`: its turn, unless there is nothing to answer. */
    turn?: string;
  };
  /** When the service received the event, stored it, and sent this copy. */
  timing: {
    received_at: string;
    stored_at: string;
    delivered_at: string;
  };
  /** Set when a delivery of the event ran out of retries or was skipped. */
  webhook_status?: "failed";
}

export interface MessageSentEvent {
  id: string;
  type: "message.sent";
  created_at: string;
  app: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  conversation: {
    id: string;
    channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
    sender: string;
    contact: string;
    /** [Who answers](/docs/sending#handing-over-to-a-person). Under `human`, the agent's sends are refused. */
    control?: "agent" | "human";
    kind?: "direct" | "group";
    title?: string;
    /** For a thread or a topic: the conversation of its chat. */
    parent?: string;
    /** Until when free-form messages may be sent, on a channel that has such a window. */
    window_open_until?: string;
  };
  data: {
    message: Message;
  };
  /** When the service received the event, stored it, and sent this copy. */
  timing: {
    received_at: string;
    stored_at: string;
    delivered_at: string;
  };
  /** Set when a delivery of the event ran out of retries or was skipped. */
  webhook_status?: "failed";
}

export interface MessageDeliveredEvent {
  id: string;
  type: "message.delivered";
  created_at: string;
  app: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  conversation: {
    id: string;
    channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
    sender: string;
    contact: string;
    /** [Who answers](/docs/sending#handing-over-to-a-person). Under `human`, the agent's sends are refused. */
    control?: "agent" | "human";
    kind?: "direct" | "group";
    title?: string;
    /** For a thread or a topic: the conversation of its chat. */
    parent?: string;
    /** Until when free-form messages may be sent, on a channel that has such a window. */
    window_open_until?: string;
  };
  data: {
    message: Message;
  };
  /** When the service received the event, stored it, and sent this copy. */
  timing: {
    received_at: string;
    stored_at: string;
    delivered_at: string;
  };
  /** Set when a delivery of the event ran out of retries or was skipped. */
  webhook_status?: "failed";
}

export interface MessageReadEvent {
  id: string;
  type: "message.read";
  created_at: string;
  app: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  conversation: {
    id: string;
    channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
    sender: string;
    contact: string;
    /** [Who answers](/docs/sending#handing-over-to-a-person). Under `human`, the agent's sends are refused. */
    control?: "agent" | "human";
    kind?: "direct" | "group";
    title?: string;
    /** For a thread or a topic: the conversation of its chat. */
    parent?: string;
    /** Until when free-form messages may be sent, on a channel that has such a window. */
    window_open_until?: string;
  };
  data: {
    message: Message;
  };
  /** When the service received the event, stored it, and sent this copy. */
  timing: {
    received_at: string;
    stored_at: string;
    delivered_at: string;
  };
  /** Set when a delivery of the event ran out of retries or was skipped. */
  webhook_status?: "failed";
}

export interface MessageFailedEvent {
  id: string;
  type: "message.failed";
  created_at: string;
  app: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  conversation: {
    id: string;
    channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
    sender: string;
    contact: string;
    /** [Who answers](/docs/sending#handing-over-to-a-person). Under `human`, the agent's sends are refused. */
    control?: "agent" | "human";
    kind?: "direct" | "group";
    title?: string;
    /** For a thread or a topic: the conversation of its chat. */
    parent?: string;
    /** Until when free-form messages may be sent, on a channel that has such a window. */
    window_open_until?: string;
  };
  data: {
    message: Message;
  };
  /** When the service received the event, stored it, and sent this copy. */
  timing: {
    received_at: string;
    stored_at: string;
    delivered_at: string;
  };
  /** Set when a delivery of the event ran out of retries or was skipped. */
  webhook_status?: "failed";
}

export interface ReactionAddedEvent {
  id: string;
  type: "reaction.added";
  created_at: string;
  app: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  conversation: {
    id: string;
    channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
    sender: string;
    contact: string;
    /** [Who answers](/docs/sending#handing-over-to-a-person). Under `human`, the agent's sends are refused. */
    control?: "agent" | "human";
    kind?: "direct" | "group";
    title?: string;
    /** For a thread or a topic: the conversation of its chat. */
    parent?: string;
    /** Until when free-form messages may be sent, on a channel that has such a window. */
    window_open_until?: string;
  };
  data: {
    message: string;
    emoji: string;
    /** In a group: who wrote it, reacted, or has the turn. */
    from?: string;
  };
  /** When the service received the event, stored it, and sent this copy. */
  timing: {
    received_at: string;
    stored_at: string;
    delivered_at: string;
  };
  /** Set when a delivery of the event ran out of retries or was skipped. */
  webhook_status?: "failed";
}

export interface ReactionRemovedEvent {
  id: string;
  type: "reaction.removed";
  created_at: string;
  app: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  conversation: {
    id: string;
    channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
    sender: string;
    contact: string;
    /** [Who answers](/docs/sending#handing-over-to-a-person). Under `human`, the agent's sends are refused. */
    control?: "agent" | "human";
    kind?: "direct" | "group";
    title?: string;
    /** For a thread or a topic: the conversation of its chat. */
    parent?: string;
    /** Until when free-form messages may be sent, on a channel that has such a window. */
    window_open_until?: string;
  };
  data: {
    message: string;
    emoji: string;
    /** In a group: who wrote it, reacted, or has the turn. */
    from?: string;
  };
  /** When the service received the event, stored it, and sent this copy. */
  timing: {
    received_at: string;
    stored_at: string;
    delivered_at: string;
  };
  /** Set when a delivery of the event ran out of retries or was skipped. */
  webhook_status?: "failed";
}

export interface TypingStartedEvent {
  id: string;
  type: "typing.started";
  created_at: string;
  app: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  conversation: {
    id: string;
    channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
    sender: string;
    contact: string;
    /** [Who answers](/docs/sending#handing-over-to-a-person). Under `human`, the agent's sends are refused. */
    control?: "agent" | "human";
    kind?: "direct" | "group";
    title?: string;
    /** For a thread or a topic: the conversation of its chat. */
    parent?: string;
    /** Until when free-form messages may be sent, on a channel that has such a window. */
    window_open_until?: string;
  };
  data: Record<string, never>;
  /** When the service received the event, stored it, and sent this copy. */
  timing: {
    received_at: string;
    stored_at: string;
    delivered_at: string;
  };
  /** Set when a delivery of the event ran out of retries or was skipped. */
  webhook_status?: "failed";
}

export interface TypingStoppedEvent {
  id: string;
  type: "typing.stopped";
  created_at: string;
  app: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  conversation: {
    id: string;
    channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
    sender: string;
    contact: string;
    /** [Who answers](/docs/sending#handing-over-to-a-person). Under `human`, the agent's sends are refused. */
    control?: "agent" | "human";
    kind?: "direct" | "group";
    title?: string;
    /** For a thread or a topic: the conversation of its chat. */
    parent?: string;
    /** Until when free-form messages may be sent, on a channel that has such a window. */
    window_open_until?: string;
  };
  data: Record<string, never>;
  /** When the service received the event, stored it, and sent this copy. */
  timing: {
    received_at: string;
    stored_at: string;
    delivered_at: string;
  };
  /** Set when a delivery of the event ran out of retries or was skipped. */
  webhook_status?: "failed";
}

export interface ConversationStartedEvent {
  id: string;
  type: "conversation.started";
  created_at: string;
  app: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  conversation: {
    id: string;
    channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
    sender: string;
    contact: string;
    /** [Who answers](/docs/sending#handing-over-to-a-person). Under `human`, the agent's sends are refused. */
    control?: "agent" | "human";
    kind?: "direct" | "group";
    title?: string;
    /** For a thread or a topic: the conversation of its chat. */
    parent?: string;
    /** Until when free-form messages may be sent, on a channel that has such a window. */
    window_open_until?: string;
  };
  data: {
    contact: Contact;
    via: "message" | "join" | "invite";
  };
  /** When the service received the event, stored it, and sent this copy. */
  timing: {
    received_at: string;
    stored_at: string;
    delivered_at: string;
  };
  /** Set when a delivery of the event ran out of retries or was skipped. */
  webhook_status?: "failed";
}

export interface ConversationWindowClosingEvent {
  id: string;
  type: "conversation.window_closing";
  created_at: string;
  app: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  conversation: {
    id: string;
    channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
    sender: string;
    contact: string;
    /** [Who answers](/docs/sending#handing-over-to-a-person). Under `human`, the agent's sends are refused. */
    control?: "agent" | "human";
    kind?: "direct" | "group";
    title?: string;
    /** For a thread or a topic: the conversation of its chat. */
    parent?: string;
    /** Until when free-form messages may be sent, on a channel that has such a window. */
    window_open_until?: string;
  };
  data: Record<string, never>;
  /** When the service received the event, stored it, and sent this copy. */
  timing: {
    received_at: string;
    stored_at: string;
    delivered_at: string;
  };
  /** Set when a delivery of the event ran out of retries or was skipped. */
  webhook_status?: "failed";
}

export interface SenderStatusChangedEvent {
  id: string;
  type: "sender.status_changed";
  created_at: string;
  app: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  conversation?: {
    id: string;
    channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
    sender: string;
    contact: string;
    /** [Who answers](/docs/sending#handing-over-to-a-person). Under `human`, the agent's sends are refused. */
    control?: "agent" | "human";
    kind?: "direct" | "group";
    title?: string;
    /** For a thread or a topic: the conversation of its chat. */
    parent?: string;
    /** Until when free-form messages may be sent, on a channel that has such a window. */
    window_open_until?: string;
  };
  data: {
    sender: Sender;
    previous_status: "active" | "pending" | "throttled" | "flagged" | "banned";
    reason: string;
  };
  /** When the service received the event, stored it, and sent this copy. */
  timing: {
    received_at: string;
    stored_at: string;
    delivered_at: string;
  };
  /** Set when a delivery of the event ran out of retries or was skipped. */
  webhook_status?: "failed";
}

export interface TemplateStatusChangedEvent {
  id: string;
  type: "template.status_changed";
  created_at: string;
  app: string;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  conversation?: {
    id: string;
    channel: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
    sender: string;
    contact: string;
    /** [Who answers](/docs/sending#handing-over-to-a-person). Under `human`, the agent's sends are refused. */
    control?: "agent" | "human";
    kind?: "direct" | "group";
    title?: string;
    /** For a thread or a topic: the conversation of its chat. */
    parent?: string;
    /** Until when free-form messages may be sent, on a channel that has such a window. */
    window_open_until?: string;
  };
  data: {
    template: Template;
  };
  /** When the service received the event, stored it, and sent this copy. */
  timing: {
    received_at: string;
    stored_at: string;
    delivered_at: string;
  };
  /** Set when a delivery of the event ran out of retries or was skipped. */
  webhook_status?: "failed";
}

/** The kinds of event. The list is closed within a version. */
export type EventType =
  | "message.received"
  | "message.sent"
  | "message.delivered"
  | "message.read"
  | "message.failed"
  | "reaction.added"
  | "reaction.removed"
  | "typing.started"
  | "typing.stopped"
  | "conversation.started"
  | "conversation.window_closing"
  | "sender.status_changed"
  | "template.status_changed";

/** A URL that events are posted to. */
export interface WebhookEndpoint {
  id: string;
  url: string;
  /** The event types to deliver. By default, all but `conversation.window_closing`. */
  events: EventType[];
  description?: string;
  /** A disabled endpoint is posted nothing. */
  status: "enabled" | "disabled";
  /** A 202 to `message.received` holds the conversation's next events this long, or until its ack. 0 is off. */
  ack_timeout_seconds?: number;
  /** Messages less than this apart are one turn. A claim's default is 1,000, and on an endpoint 0 is off. */
  merge_window_ms?: number;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  created_at: string;
}

/** One event on its way to one endpoint. */
export interface WebhookDelivery {
  id: string;
  event: string;
  webhook_endpoint: string;
  status: "pending" | "delivered" | "failed";
  attempts: WebhookAttempt[];
  next_attempt_at?: string;
  /** Set while the turn waits for its ack. With none by then, it is delivered again. */
  held_until?: string;
  acked_at?: string;
  /** When it was skipped, if that is why it has failed. */
  skipped_at?: string;
  /** The [turn](/docs/turns) that it belongs to. */
  turn?: string;
  /** The delivery whose `data.burst` carries this message, and whose status this follows. */
  merged_into?: string;
  /** Why the reply in the endpoint's answer was not sent. */
  error?: ErrorObject;
  created_at: string;
}

/** One try at a delivery. */
export interface WebhookAttempt {
  at: string;
  /** Where it was posted. */
  url?: string;
  status_code?: number;
  duration_ms: number;
  /** The first 1,024 bytes of the answer. */
  response?: string;
  /** Why there was no complete answer. */
  failure?: string;
}

export interface Trace {
  verdict: {
    code:
      | "answered"
      | "no_inbound"
      | "nobody_listening"
      | "webhook_failing"
      | "agent_silent"
      | "reply_invalid"
      | "refused"
      | "queued"
      | "channel_failed"
      | "human_in_control"
      | "turn_failed"
      | "not_addressed"
      | "privacy_mode"
      | "removed_from_group";
    hint: string;
  };
  steps: TraceStep[];
}

export interface TraceStep {
  at: string;
  type: "inbound" | "webhook_attempt" | "turn" | "refusal" | "outbound" | "channel_answer";
  ok: boolean;
  summary: string;
  code?: string;
  message?: string;
  /** The [turn](/docs/turns) that it belongs to. */
  turn?: string;
  webhook_delivery?: string;
  webhook_endpoint?: string;
}

/** One agent's integration, with a test mode and a live mode. */
export interface App {
  id: string;
  account: string;
  name: string;
  /** The version used when a request names none. */
  api_version: string;
  settings: {
    transcription: boolean;
    auto_read: boolean;
    inbound_edits: boolean;
    /** Logs `conversation.window_closing` even if no endpoint lists it. */
    window_closing?: boolean;
    /** Whoever sends just one of these, in any case, is opted out. */
    opt_out_words?: string[];
  };
  sandbox_join_code: string;
  created_at: string;
}

/** The owner of apps. */
export interface Account {
  id: string;
  name: string;
  plan: string;
  created_at: string;
}

/** What is kept about a key. The key itself is shown only when it is made. */
export interface ApiKey {
  id: string;
  mode: "test" | "live";
  last4: string;
  scopes: ("read" | "send" | "staff" | "manage")[];
  created_at: string;
  expires_at?: string;
}

/** What a sandbox app may send, and how much of it is used. */
export interface Allowance {
  tier: "anonymous" | "signed_in";
  scope: string;
  channels: ("telegram" | "whatsapp" | "imessage" | "slack" | "discord")[];
  contacts: {
    limit: number;
    used: number;
  };
  messages_per_contact: number;
  messages: {
    limit: number;
    used: number;
    remaining: number;
  };
  upgrade: string;
  expires_at?: string;
}

/** Why something was refused or failed. */
export interface ErrorObject {
  /** The thing to branch on. See [errors](/docs/errors). */
  type:
    | "invalid_request"
    | "authentication"
    | "permission"
    | "not_found"
    | "idempotency_conflict"
    | "outside_window"
    | "unsupported_content"
    | "file_blocked"
    | "new_contact_limit"
    | "sender_throttled"
    | "rate_limited"
    | "not_implemented"
    | "channel_error"
    | "api_error";
  /** For people. Its wording may change. */
  message: string;
  /** What to change. */
  hint: string;
  doc_url: string;
  /** The field, parameter or header at fault, as a dotted path. */
  param?: string;
  /** Seconds until it is worth trying again. */
  retry_after?: number;
  conversation?: string;
  sender?: string;
  /** A finer reason. New ones may appear within a version. */
  channel_code?: string;
  /** Identifies the request to the operator. */
  request_id: string;
}

/** The body of every error answer. */
export interface ErrorAnswer {
  error: ErrorObject;
}

/** A frame that the stream sends. */
export type ServerFrame = EventServerFrame | AckServerFrame | ErrorServerFrame | ReconnectServerFrame | PongServerFrame;

export interface EventServerFrame {
  type: "event";
  event: SwitchboardEvent;
}

export interface AckServerFrame {
  type: "ack";
  /** Your own label for a frame, repeated in its answer. */
  ref: string | number;
  message: Message;
}

export interface ErrorServerFrame {
  type: "error";
  /** Your own label for a frame, repeated in its answer. */
  ref?: string | number;
  error: ErrorObject;
}

export interface ReconnectServerFrame {
  type: "reconnect";
}

export interface PongServerFrame {
  type: "pong";
  /** Your own label for a frame, repeated in its answer. */
  ref?: string | number;
}

/** A frame that the stream takes. Each gets one `ack`, `pong` or `error` with the same `ref`. */
export type ClientFrame = SendClientFrame | StartClientFrame | PingClientFrame;

export interface SendClientFrame {
  type: "send";
  conversation: string;
  /** Your own label for a frame, repeated in its answer. */
  ref: string | number;
  /** As the `Idempotency-Key` header, with which it shares its keys. */
  idempotency_key?: string | null;
  /** See [what can be sent](/docs/content). */
  content: ContentInput;
  /** For [what the channel cannot show](/docs/content#when-a-channel-cannot-show-it): `auto`, or content to send instead. */
  fallback?: "auto" | ContentInput | null;
  /** The message of the same conversation that this one quotes. */
  reply_to?: string | null;
  metadata?: Metadata | null;
  /** With `resend`, a call whose answer was lost is repeated, at the risk of a duplicate. */
  on_unknown?: "fail" | "resend" | null;
  /** The contact's message that this answers. It does not leave if they have [written since](/docs/sending#no-stale-answers). A turn's sends have it unless it is `false`. */
  if_latest?: string | boolean | null;
  /** When it [is to leave](/docs/sending#later-or-not-at-all), in any offset and at most 90 days ahead. A past time means now. */
  send_at?: string | null;
  expires_at?: string | null;
  /** Who on the app's side writes. By default `agent`, which is refused while `control` is `human`. */
  author?: "agent" | "human" | "system" | null;
  author_name?: string | null;
  /** Sets the conversation's `control` once the message has left. In a reply, once its last piece has. */
  then_control?: "agent" | "human" | null;
  /** The [turn](/docs/turns) that it belongs to. */
  turn?: string | null;
  /** With `turn`, this send is the turn's answer. */
  ends_turn?: boolean | null;
}

export interface StartClientFrame {
  type: "start";
  sender: string;
  /** Exactly one of `contact` and `address`. What an address is depends on [the channel](/docs/channels#what-each-can-do). */
  to: {
    contact?: string | null;
    address?: string | null;
  };
  /** Your own label for a frame, repeated in its answer. */
  ref: string | number;
  /** As the `Idempotency-Key` header, with which it shares its keys. */
  idempotency_key?: string | null;
  /** See [what can be sent](/docs/content). */
  content: ContentInput;
  /** For [what the channel cannot show](/docs/content#when-a-channel-cannot-show-it): `auto`, or content to send instead. */
  fallback?: "auto" | ContentInput | null;
  /** The message of the same conversation that this one quotes. */
  reply_to?: string | null;
  metadata?: Metadata | null;
  /** With `resend`, a call whose answer was lost is repeated, at the risk of a duplicate. */
  on_unknown?: "fail" | "resend" | null;
  /** The contact's message that this answers. It does not leave if they have [written since](/docs/sending#no-stale-answers). A turn's sends have it unless it is `false`. */
  if_latest?: string | boolean | null;
  /** When it [is to leave](/docs/sending#later-or-not-at-all), in any offset and at most 90 days ahead. A past time means now. */
  send_at?: string | null;
  expires_at?: string | null;
  /** Who on the app's side writes. By default `agent`, which is refused while `control` is `human`. */
  author?: "agent" | "human" | "system" | null;
  author_name?: string | null;
  /** Sets the conversation's `control` once the message has left. In a reply, once its last piece has. */
  then_control?: "agent" | "human" | null;
  /** The [turn](/docs/turns) that it belongs to. */
  turn?: string | null;
  /** With `turn`, this send is the turn's answer. */
  ends_turn?: boolean | null;
}

export interface PingClientFrame {
  type: "ping";
  /** Your own label for a frame, repeated in its answer. */
  ref?: string | number | null;
}

/** Content to send. A string is plain text. */
export type ContentInput =
  | string
  | {
      type: "text";
      text: string;
      format?: "plain" | "markdown" | null;
    }
  | {
      type: "media";
      file_id: string;
      caption?: string | null;
      format?: "plain" | "markdown" | null;
      kind?: "image" | "video" | "audio" | "document" | "sticker" | null;
    }
  | {
      type: "voice";
      file_id: string;
      duration_seconds?: number | null;
    }
  | {
      type: "buttons";
      text: string;
      format?: "plain" | "markdown" | null;
      buttons: {
        id?: string | null;
        url?: string | null;
        label: string;
      }[];
      /** Only [the first tap](/docs/content#one-tap-buttons) counts. */
      once?: boolean | null;
      /** The contacts whose tap counts. See [approvals](/docs/groups#approvals). */
      for?: string[] | null;
    }
  | {
      type: "reaction";
      message: string;
      emoji: string;
    }
  | {
      type: "template";
      name: string;
      language: string;
      parameters?: {
        header?: string[] | null;
        body?: string[] | null;
        buttons?: string[] | null;
      } | null;
    };

/** Up to 20 pairs of strings of your own, given back unchanged. */
export type Metadata = Record<string, string>;

/** An answer to `message.received` that is sent into its conversation. */
export interface WebhookReply {
  /** One piece of content, or up to 10 to send in order. */
  reply: ContentInput[] | ContentInput;
  /** For [what the channel cannot show](/docs/content#when-a-channel-cannot-show-it): `auto`, or content to send instead. */
  fallback?: "auto" | ContentInput | null;
  /** With `resend`, a call whose answer was lost is repeated, at the risk of a duplicate. */
  on_unknown?: "fail" | "resend" | null;
  /** Who on the app's side writes. By default `agent`, which is refused while `control` is `human`. */
  author?: "agent" | "human" | "system" | null;
  /** Sets the conversation's `control` once the message has left. In a reply, once its last piece has. */
  then_control?: "agent" | "human" | null;
  /** With `true`, the reply does not leave if the contact has written since the delivered message. */
  if_latest?: string | boolean | null;
  /** When it [is to leave](/docs/sending#later-or-not-at-all), in any offset and at most 90 days ahead. A past time means now. */
  send_at?: string | null;
  expires_at?: string | null;
  /** The [turn](/docs/turns) that it belongs to. */
  turn?: string | null;
  /** With `turn`, this send is the turn's answer. */
  ends_turn?: boolean | null;
}

export interface CreateSandboxKeyBody {
  name?: string | null;
}

export interface CreateSandboxKeyAnswer {
  /** The API key. Shown only this once. */
  key: string;
  api_key: ApiKey;
  account: Account;
  app: App;
  allowance?: Allowance;
  /** Proves who made the app. Shown only this once. */
  claim_token: string;
  claim_url: string;
  senders: Sender[];
}

export interface GetAppAnswer {
  account: Account;
  app: App;
  api_key: ApiKey;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  allowance?: Allowance;
}

export interface UpdateAppBody {
  name?: string | null;
  settings?: {
    transcription?: boolean | null;
    auto_read?: boolean | null;
    inbound_edits?: boolean | null;
    /** Logs `conversation.window_closing` even if no endpoint lists it. */
    window_closing?: boolean | null;
    /** Whoever sends just one of these, in any case, is opted out. */
    opt_out_words?: string[] | null;
  } | null;
}

export interface UpdateAppAnswer {
  account: Account;
  app: App;
  api_key: ApiKey;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  allowance?: Allowance;
}

export interface CreateDeviceAuthorizationBody {
  /** Proves who made the app. Shown only this once. */
  claim_token?: string | null;
  expired_key?: string | null;
}

export interface CreateDeviceAuthorizationAnswer {
  device_code: string;
  user_code: string;
  verification_uri: string;
  verification_uri_complete: string;
  interval: number;
  expires_in: number;
}

export interface PollDeviceTokenBody {
  device_code: string;
}

export interface PollDeviceTokenAnswer {
  status: "pending" | "approved" | "denied" | "expired";
  interval: number;
  /** The API key. Shown only this once. */
  key?: string;
  api_key?: ApiKey;
  account?: Account;
  app?: App;
  claimed?: boolean;
  allowance?: Allowance;
  user?: {
    name: string;
    provider: string;
    email?: string;
  };
}

export interface ListSendersQuery {
  /** The most items to give. */
  limit?: number;
  /** An id from this list: gives what follows it. */
  after?: string;
  /** An id from this list: gives what precedes it. Not together with `after`. */
  before?: string;
}

export interface ListSendersAnswer {
  data: Sender[];
  /** Whether more items lie in the direction of paging. */
  has_more: boolean;
}

export interface ConnectSenderQuery {
  restores?: string;
  take_over?: "true" | "false";
}

export type ConnectSenderBody =
  | {
      channel: "telegram";
      /** The bot's token, from @BotFather. */
      bot_token: string;
    }
  | {
      channel: "whatsapp";
      /** Meta's id of the number, not the phone number itself. */
      phone_number_id: string;
      /** The id of the WhatsApp Business Account that holds the number. */
      business_account_id: string;
      /** A system user's token. See [connecting a number](/docs/channels#connect-a-number). */
      access_token: string;
      /** The Meta app's secret, which signs its webhooks. */
      app_secret: string;
    }
  | {
      channel: "slack";
      /** The bot's token, from @BotFather. */
      bot_token: string;
      app_token: string;
    }
  | {
      channel: "discord";
      /** The bot's token, from @BotFather. */
      bot_token: string;
    }
  | {
      channel: "whatsapp" | "imessage";
      [field: string]: unknown;
    };

export interface UpdateSenderBody {
  /** Who reaches the agent through a dedicated sender. See [invite-only senders](/docs/api#invite-only-senders). */
  access?: "open" | "invited" | null;
  /** What the sender keeps of the talk in [groups](/docs/groups#what-the-agent-hears). */
  groups?: "off" | "addressed" | "context" | "all" | null;
  /** In a group, a message with one of these words or phrases is addressed to the bot. */
  wake_words?: string[] | null;
}

export interface ClaimTurnsBody {
  /** While there is no turn, waits up to this many seconds for one. By default 0. */
  wait?: number | null;
  limit?: number | null;
  /** How long the turn is yours. A claim's default is 120. */
  lease_seconds?: number | null;
  /** Messages less than this apart are one turn. A claim's default is 1,000, and on an endpoint 0 is off. */
  merge_window_ms?: number | null;
  /** How many earlier messages each turn has. By default 20. */
  history?: number | null;
  /** With `person`, `history` has every chat of the contacts that share an `external_id`. */
  history_of?: "conversation" | "person" | null;
  /** Also gives a turn for a join or an invite that has no message yet. */
  on_start?: boolean | null;
}

export interface ClaimTurnsAnswer {
  data: TurnObject[];
}

export interface AnswerTurnBody {
  /** One piece of content, or up to 10 to send in order. */
  reply?: ContentInput[] | ContentInput | null;
  /** For [what the channel cannot show](/docs/content#when-a-channel-cannot-show-it): `auto`, or content to send instead. */
  fallback?: "auto" | ContentInput | null;
  /** With `resend`, a call whose answer was lost is repeated, at the risk of a duplicate. */
  on_unknown?: "fail" | "resend" | null;
  /** Who on the app's side writes. By default `agent`, which is refused while `control` is `human`. */
  author?: "agent" | "human" | "system" | null;
  /** Sets the conversation's `control` once the message has left. In a reply, once its last piece has. */
  then_control?: "agent" | "human" | null;
  /** The contact's message that this answers. It does not leave if they have [written since](/docs/sending#no-stale-answers). A turn's sends have it unless it is `false`. */
  if_latest?: string | boolean | null;
  /** When it [is to leave](/docs/sending#later-or-not-at-all), in any offset and at most 90 days ahead. A past time means now. */
  send_at?: string | null;
  expires_at?: string | null;
}

export interface ExtendTurnBody {
  /** How long the turn is yours. A claim's default is 120. */
  lease_seconds?: number | null;
}

export interface ReleaseTurnBody {
  /** Nobody can claim the messages for this long. */
  delay_seconds?: number | null;
  error?: string | null;
}

export interface GetTurnQuery {
  /** Waits up to this many seconds while the page would be empty, or the turn is open. */
  wait?: number;
}

export interface ListTurnsQuery {
  /** The most items to give. */
  limit?: number;
  /** An id from this list: gives what follows it. */
  after?: string;
  /** An id from this list: gives what precedes it. Not together with `after`. */
  before?: string;
  status?: "open" | "answered" | "superseded" | "taken_over" | "released" | "expired" | "failed";
  conversation?: string;
}

export interface ListTurnsAnswer {
  data: TurnObject[];
  /** Whether more items lie in the direction of paging. */
  has_more: boolean;
}

export interface ListConversationsQuery {
  /** The most items to give. */
  limit?: number;
  /** An id from this list: gives what follows it. */
  after?: string;
  /** An id from this list: gives what precedes it. Not together with `after`. */
  before?: string;
  sender?: string;
  contact?: string;
  control?: "agent" | "human";
  external_id?: string;
}

export interface ListConversationsAnswer {
  data: Conversation[];
  /** Whether more items lie in the direction of paging. */
  has_more: boolean;
}

export interface UpdateConversationBody {
  metadata?: Metadata | null;
  /** Whether the contact wrote, joined or is recorded as consenting, and has not opted out or blocked the sender since. Setting it to `false` [opts them out](/docs/sending#opting-out). */
  opted_in?: boolean | null;
  /** [Who answers](/docs/sending#handing-over-to-a-person). Under `human`, the agent's sends are refused. */
  control?: "agent" | "human" | null;
}

export interface ListParticipantsQuery {
  /** The most items to give. */
  limit?: number;
  /** An id from this list: gives what follows it. */
  after?: string;
  /** An id from this list: gives what precedes it. Not together with `after`. */
  before?: string;
}

export interface ListParticipantsAnswer {
  data: Contact[];
  /** Whether more items lie in the direction of paging. */
  has_more: boolean;
}

export interface GetCapabilitiesQuery {
  conversation?: string;
  channel?: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
}

export interface UpdateMessageMetadataBody {
  metadata: Metadata;
}

export interface ListScheduledMessagesQuery {
  /** Words that a message must all have, in any case, with or without accents. See [Search](/docs/api#search). */
  q?: string;
  contact?: string;
  external_id?: string;
  conversation?: string;
  scheduled?: "true";
  /** The most items to give. */
  limit?: number;
  /** An id from this list: gives what follows it. */
  after?: string;
  /** An id from this list: gives what precedes it. Not together with `after`. */
  before?: string;
}

export interface ListScheduledMessagesAnswer {
  data: Message[];
  /** Whether more items lie in the direction of paging. */
  has_more: boolean;
}

export interface StartConversationBody {
  sender: string;
  /** Exactly one of `contact` and `address`. What an address is depends on [the channel](/docs/channels#what-each-can-do). */
  to: {
    contact?: string | null;
    address?: string | null;
  };
  /** See [what can be sent](/docs/content). */
  content: ContentInput;
  /** For [what the channel cannot show](/docs/content#when-a-channel-cannot-show-it): `auto`, or content to send instead. */
  fallback?: "auto" | ContentInput | null;
  /** The message of the same conversation that this one quotes. */
  reply_to?: string | null;
  metadata?: Metadata | null;
  /** With `resend`, a call whose answer was lost is repeated, at the risk of a duplicate. */
  on_unknown?: "fail" | "resend" | null;
  /** The contact's message that this answers. It does not leave if they have [written since](/docs/sending#no-stale-answers). A turn's sends have it unless it is `false`. */
  if_latest?: string | boolean | null;
  /** When it [is to leave](/docs/sending#later-or-not-at-all), in any offset and at most 90 days ahead. A past time means now. */
  send_at?: string | null;
  expires_at?: string | null;
  /** Who on the app's side writes. By default `agent`, which is refused while `control` is `human`. */
  author?: "agent" | "human" | "system" | null;
  author_name?: string | null;
  /** Sets the conversation's `control` once the message has left. In a reply, once its last piece has. */
  then_control?: "agent" | "human" | null;
  /** The [turn](/docs/turns) that it belongs to. */
  turn?: string | null;
  /** With `turn`, this send is the turn's answer. */
  ends_turn?: boolean | null;
}

export interface SendMessageBody {
  /** See [what can be sent](/docs/content). */
  content: ContentInput;
  /** For [what the channel cannot show](/docs/content#when-a-channel-cannot-show-it): `auto`, or content to send instead. */
  fallback?: "auto" | ContentInput | null;
  /** The message of the same conversation that this one quotes. */
  reply_to?: string | null;
  metadata?: Metadata | null;
  /** With `resend`, a call whose answer was lost is repeated, at the risk of a duplicate. */
  on_unknown?: "fail" | "resend" | null;
  /** The contact's message that this answers. It does not leave if they have [written since](/docs/sending#no-stale-answers). A turn's sends have it unless it is `false`. */
  if_latest?: string | boolean | null;
  /** When it [is to leave](/docs/sending#later-or-not-at-all), in any offset and at most 90 days ahead. A past time means now. */
  send_at?: string | null;
  expires_at?: string | null;
  /** Who on the app's side writes. By default `agent`, which is refused while `control` is `human`. */
  author?: "agent" | "human" | "system" | null;
  author_name?: string | null;
  /** Sets the conversation's `control` once the message has left. In a reply, once its last piece has. */
  then_control?: "agent" | "human" | null;
  /** The [turn](/docs/turns) that it belongs to. */
  turn?: string | null;
  /** With `turn`, this send is the turn's answer. */
  ends_turn?: boolean | null;
}

export interface ListMessagesQuery {
  /** The most items to give. */
  limit?: number;
  /** An id from this list: gives what follows it. */
  after?: string;
  /** An id from this list: gives what precedes it. Not together with `after`. */
  before?: string;
  /** Waits up to this many seconds while the page would be empty, or the turn is open. */
  wait?: number;
}

export interface ListMessagesAnswer {
  data: Message[];
  /** Whether more items lie in the direction of paging. */
  has_more: boolean;
}

export type EditMessageBody =
  | {
      /** See [what can be sent](/docs/content). */
      content: ContentInput;
      /** For [what the channel cannot show](/docs/content#when-a-channel-cannot-show-it): `auto`, or content to send instead. */
      fallback?: "auto" | ContentInput | null;
      /** When it [is to leave](/docs/sending#later-or-not-at-all), in any offset and at most 90 days ahead. A past time means now. */
      send_at?: null;
    }
  | {
      /** When it [is to leave](/docs/sending#later-or-not-at-all), in any offset and at most 90 days ahead. A past time means now. */
      send_at: string;
      /** See [what can be sent](/docs/content). */
      content?: null;
      /** For [what the channel cannot show](/docs/content#when-a-channel-cannot-show-it): `auto`, or content to send instead. */
      fallback?: null;
    };

export interface StreamMessageQuery {
  /** How the text is written. Default `plain`. */
  format?: "plain" | "markdown";
  fallback?: "auto";
  reply_to?: string | null;
  on_unknown?: "fail" | "resend" | null;
  if_latest?: string | boolean | null;
  turn?: string | null;
  ends_turn?: boolean;
  expires_at?: string | null;
  author?: "agent" | "human" | "system" | null;
  then_control?: "agent" | "human" | null;
  /** The message's metadata, as a JSON object. */
  metadata?: string;
}

export interface ShowTypingBody {
  state?: "on" | "off" | null;
  /** Who on the app's side writes. By default `agent`, which is refused while `control` is `human`. */
  author?: "agent" | "human" | "system" | null;
}

export interface ShowTypingAnswer {
  delivered_as?: {
    type: string;
    reason: string;
  };
}

export type MarkReadBody = Record<string, never>;

export interface MarkReadAnswer {
  delivered_as?: {
    type: string;
    reason: string;
  };
}

export interface CreateBroadcastBody {
  sender: string;
  /** Exactly one of `contact` and `address`. What an address is depends on [the channel](/docs/channels#what-each-can-do). */
  to: {
    contact?: string | null;
    address?: string | null;
    /** See [what can be sent](/docs/content). */
    content?: ContentInput | null;
  }[];
  /** See [what can be sent](/docs/content). */
  content?: ContentInput | null;
  /** For [what the channel cannot show](/docs/content#when-a-channel-cannot-show-it): `auto`, or content to send instead. */
  fallback?: "auto" | ContentInput | null;
  metadata?: Metadata | null;
  /** With `resend`, a call whose answer was lost is repeated, at the risk of a duplicate. */
  on_unknown?: "fail" | "resend" | null;
  /** When it [is to leave](/docs/sending#later-or-not-at-all), in any offset and at most 90 days ahead. A past time means now. */
  send_at?: string | null;
  expires_at?: string | null;
  /** Who on the app's side writes. By default `agent`, which is refused while `control` is `human`. */
  author?: "agent" | "human" | "system" | null;
  author_name?: string | null;
  /** Sets the conversation's `control` once the message has left. In a reply, once its last piece has. */
  then_control?: "agent" | "human" | null;
}

export interface ListBroadcastsQuery {
  /** The most items to give. */
  limit?: number;
  /** An id from this list: gives what follows it. */
  after?: string;
  /** An id from this list: gives what precedes it. Not together with `after`. */
  before?: string;
}

export interface ListBroadcastsAnswer {
  data: Broadcast[];
  /** Whether more items lie in the direction of paging. */
  has_more: boolean;
}

export interface ListBroadcastRecipientsQuery {
  /** The most items to give. */
  limit?: number;
  /** An id from this list: gives what follows it. */
  after?: string;
  /** An id from this list: gives what precedes it. Not together with `after`. */
  before?: string;
  status?: "waiting" | "sent" | "failed" | "skipped";
}

export interface ListBroadcastRecipientsAnswer {
  data: BroadcastRecipient[];
  /** Whether more items lie in the direction of paging. */
  has_more: boolean;
}

export interface ListContactsQuery {
  /** The most items to give. */
  limit?: number;
  /** An id from this list: gives what follows it. */
  after?: string;
  /** An id from this list: gives what precedes it. Not together with `after`. */
  before?: string;
  address?: string;
  external_id?: string;
}

export interface ListContactsAnswer {
  data: Contact[];
  /** Whether more items lie in the direction of paging. */
  has_more: boolean;
}

export interface UpdateContactBody {
  /** Your own id for the person, which an [invite](/docs/api#invites) gives to their contact. */
  external_id?: string | null;
  metadata?: Metadata | null;
}

export interface EraseContactAnswer {
  id: string;
  deleted: true;
}

export interface ExportContactAnswer {
  exported_at: string;
  contact: Contact;
  addresses: string[];
  /** What the sender keeps of the talk in [groups](/docs/groups#what-the-agent-hears). */
  groups: string[];
  conversations: Conversation[];
  broadcasts: {
    id: string;
    index: number;
    address?: string;
    contact?: string;
    status: "waiting" | "sent" | "failed" | "skipped";
    message?: string;
    error?: ErrorObject;
    broadcast: string;
    /** See [what can be sent](/docs/content). */
    content?: Content;
  }[];
  messages: Message[];
  /** The event types to deliver. By default, all but `conversation.window_closing`. */
  events: {
    id: string;
    type: string;
    [field: string]: unknown;
  }[];
  files: StoredFile[];
}

export interface CreateInviteBody {
  sender: string;
  /** Your own id for the person, which an [invite](/docs/api#invites) gives to their contact. */
  external_id: string;
  /** How long the link works. By default, 7 days. */
  expires_in_seconds?: number | null;
}

export interface UploadFileQuery {
  channel?: "telegram" | "whatsapp" | "imessage" | "slack" | "discord";
}

export interface DeleteFileAnswer {
  id: string;
  deleted: true;
}

export interface ListEventsQuery {
  /** The most items to give. */
  limit?: number;
  /** An id from this list: gives what follows it. */
  after?: string;
  /** An id from this list: gives what precedes it. Not together with `after`. */
  before?: string;
  /** Waits up to this many seconds while the page would be empty, or the turn is open. */
  wait?: number;
  /** Only events of this type. Repeat it for several. */
  type?: (
    | "message.received"
    | "message.sent"
    | "message.delivered"
    | "message.read"
    | "message.failed"
    | "reaction.added"
    | "reaction.removed"
    | "typing.started"
    | "typing.stopped"
    | "conversation.started"
    | "conversation.window_closing"
    | "sender.status_changed"
    | "template.status_changed"
  )[];
  conversation?: string;
  /** `end` gives the newest events, still oldest first. Not together with `after`. */
  from?: "start" | "end";
}

export interface ListEventsAnswer {
  data: SwitchboardEvent[];
  /** Whether more items lie in the direction of paging. */
  has_more: boolean;
}

export interface CreateWebhookEndpointBody {
  url: string;
  /** The event types to deliver. By default, all but `conversation.window_closing`. */
  events?: EventType[] | null;
  description?: string | null;
  /** A 202 to `message.received` holds the conversation's next events this long, or until its ack. 0 is off. */
  ack_timeout_seconds?: number | null;
  /** Messages less than this apart are one turn. A claim's default is 1,000, and on an endpoint 0 is off. */
  merge_window_ms?: number | null;
}

export interface CreateWebhookEndpointAnswer {
  id: string;
  url: string;
  /** The event types to deliver. By default, all but `conversation.window_closing`. */
  events: EventType[];
  description?: string;
  status: "enabled" | "disabled";
  /** A 202 to `message.received` holds the conversation's next events this long, or until its ack. 0 is off. */
  ack_timeout_seconds?: number;
  /** Messages less than this apart are one turn. A claim's default is 1,000, and on an endpoint 0 is off. */
  merge_window_ms?: number;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  created_at: string;
  /** Signs this endpoint's deliveries. Shown only this once. */
  secret: string;
}

export interface ListWebhookEndpointsQuery {
  /** The most items to give. */
  limit?: number;
  /** An id from this list: gives what follows it. */
  after?: string;
  /** An id from this list: gives what precedes it. Not together with `after`. */
  before?: string;
}

export interface ListWebhookEndpointsAnswer {
  data: WebhookEndpoint[];
  /** Whether more items lie in the direction of paging. */
  has_more: boolean;
}

export interface UpdateWebhookEndpointBody {
  url?: string | null;
  /** The event types to deliver. By default, all but `conversation.window_closing`. */
  events?: EventType[] | null;
  description?: string | null;
  status?: "enabled" | "disabled" | null;
  /** A 202 to `message.received` holds the conversation's next events this long, or until its ack. 0 is off. */
  ack_timeout_seconds?: number | null;
  /** Messages less than this apart are one turn. A claim's default is 1,000, and on an endpoint 0 is off. */
  merge_window_ms?: number | null;
}

export interface RotateWebhookSecretBody {
  /** How long the old secret goes on signing too. By default, a day. */
  overlap_seconds?: number | null;
}

export interface RotateWebhookSecretAnswer {
  id: string;
  url: string;
  /** The event types to deliver. By default, all but `conversation.window_closing`. */
  events: EventType[];
  description?: string;
  status: "enabled" | "disabled";
  /** A 202 to `message.received` holds the conversation's next events this long, or until its ack. 0 is off. */
  ack_timeout_seconds?: number;
  /** Messages less than this apart are one turn. A claim's default is 1,000, and on an endpoint 0 is off. */
  merge_window_ms?: number;
  /** Whether it belongs to live mode. */
  livemode: boolean;
  created_at: string;
  /** Signs this endpoint's deliveries. Shown only this once. */
  secret: string;
}

export interface ListWebhookDeliveriesQuery {
  /** The most items to give. */
  limit?: number;
  /** An id from this list: gives what follows it. */
  after?: string;
  /** An id from this list: gives what precedes it. Not together with `after`. */
  before?: string;
  webhook_endpoint?: string;
  event?: string;
  status?: "pending" | "delivered" | "failed";
}

export interface ListWebhookDeliveriesAnswer {
  data: WebhookDelivery[];
  /** Whether more items lie in the direction of paging. */
  has_more: boolean;
}

export type RetryWebhookDeliveryBody = Record<string, never>;

export type SkipWebhookDeliveryBody = Record<string, never>;

export interface AckWebhookDeliveryBody {
  /** One piece of content, or up to 10 to send in order. */
  reply?: ContentInput[] | ContentInput | null;
  /** For [what the channel cannot show](/docs/content#when-a-channel-cannot-show-it): `auto`, or content to send instead. */
  fallback?: "auto" | ContentInput | null;
  /** With `resend`, a call whose answer was lost is repeated, at the risk of a duplicate. */
  on_unknown?: "fail" | "resend" | null;
  /** Who on the app's side writes. By default `agent`, which is refused while `control` is `human`. */
  author?: "agent" | "human" | "system" | null;
  /** Sets the conversation's `control` once the message has left. In a reply, once its last piece has. */
  then_control?: "agent" | "human" | null;
  /** The contact's message that this answers. It does not leave if they have [written since](/docs/sending#no-stale-answers). A turn's sends have it unless it is `false`. */
  if_latest?: string | boolean | null;
  /** When it [is to leave](/docs/sending#later-or-not-at-all), in any offset and at most 90 days ahead. A past time means now. */
  send_at?: string | null;
  expires_at?: string | null;
}

export interface AckWebhookDeliveryAnswer {
  id: string;
  event: string;
  webhook_endpoint: string;
  status: "pending" | "delivered" | "failed";
  attempts: WebhookAttempt[];
  next_attempt_at?: string;
  held_until?: string;
  acked_at?: string;
  /** When it was skipped, if that is why it has failed. */
  skipped_at?: string;
  /** The [turn](/docs/turns) that it belongs to. */
  turn?: string;
  merged_into?: string;
  error?: ErrorObject;
  created_at: string;
  /** The turn had its ack or its reply already, so this request sent nothing. */
  duplicate?: true;
}

export interface ReplayEventBody {
  webhook_endpoint?: string | null;
}

export interface ReplayEventAnswer {
  data: WebhookDelivery[];
  /** Whether more items lie in the direction of paging. */
  has_more: boolean;
}

export interface CreateTemplateBody {
  sender: string;
  name: string;
  language: string;
  category?: "marketing" | "utility" | "authentication" | null;
  components: {
    type?: string | null;
    format?: string | null;
    text?: string | null;
    buttons?:
      | {
          type?: string | null;
          text: string;
          url?: string | null;
          phone?: string | null;
        }[]
      | null;
    /** A sample of each variable, in order, for Meta's reviewers. */
    examples?: string[] | null;
  }[];
}

export interface ListTemplatesQuery {
  /** The most items to give. */
  limit?: number;
  /** An id from this list: gives what follows it. */
  after?: string;
  /** An id from this list: gives what precedes it. Not together with `after`. */
  before?: string;
  sender?: string;
}

export interface ListTemplatesAnswer {
  data: Template[];
  /** Whether more items lie in the direction of paging. */
  has_more: boolean;
}

export interface CheckHealthAnswer {
  status: "ok";
}

export interface CheckReadinessAnswer {
  status: "ok";
}

export interface Operations {
  /** Create sandbox key */
  createSandboxKey: { query: never; body: CreateSandboxKeyBody; answer: CreateSandboxKeyAnswer };
  /** Get app */
  getApp: { query: never; body: never; answer: GetAppAnswer };
  /** Update app */
  updateApp: { query: never; body: UpdateAppBody; answer: UpdateAppAnswer };
  /** Create device authorization */
  createDeviceAuthorization: {
    query: never;
    body: CreateDeviceAuthorizationBody;
    answer: CreateDeviceAuthorizationAnswer;
  };
  /** Poll device token */
  pollDeviceToken: { query: never; body: PollDeviceTokenBody; answer: PollDeviceTokenAnswer };
  /** List senders */
  listSenders: { query: ListSendersQuery; body: never; answer: ListSendersAnswer };
  /** Connect sender */
  connectSender: { query: ConnectSenderQuery; body: ConnectSenderBody; answer: Sender };
  /** Get sender */
  getSender: { query: never; body: never; answer: Sender };
  /** Update sender */
  updateSender: { query: never; body: UpdateSenderBody; answer: Sender };
  /** Disconnect sender */
  disconnectSender: { query: never; body: never; answer: Sender };
  /** Claim turns */
  claimTurns: { query: never; body: ClaimTurnsBody; answer: ClaimTurnsAnswer };
  /** Answer turn */
  answerTurn: { query: never; body: AnswerTurnBody; answer: TurnObject };
  /** Extend turn */
  extendTurn: { query: never; body: ExtendTurnBody; answer: TurnObject };
  /** Release turn */
  releaseTurn: { query: never; body: ReleaseTurnBody; answer: TurnObject };
  /** Get turn */
  getTurn: { query: GetTurnQuery; body: never; answer: TurnObject };
  /** List turns */
  listTurns: { query: ListTurnsQuery; body: never; answer: ListTurnsAnswer };
  /** List conversations */
  listConversations: { query: ListConversationsQuery; body: never; answer: ListConversationsAnswer };
  /** Get conversation */
  getConversation: { query: never; body: never; answer: Conversation };
  /** Update conversation */
  updateConversation: { query: never; body: UpdateConversationBody; answer: Conversation };
  /** List participants */
  listParticipants: { query: ListParticipantsQuery; body: never; answer: ListParticipantsAnswer };
  /** Get capabilities */
  getCapabilities: { query: GetCapabilitiesQuery; body: never; answer: Capabilities };
  /** Trace conversation */
  traceConversation: { query: never; body: never; answer: Trace };
  /** Update message metadata */
  updateMessageMetadata: { query: never; body: UpdateMessageMetadataBody; answer: Message };
  /** List scheduled messages */
  listScheduledMessages: { query: ListScheduledMessagesQuery; body: never; answer: ListScheduledMessagesAnswer };
  /** Start conversation */
  startConversation: { query: never; body: StartConversationBody; answer: Message };
  /** Send message */
  sendMessage: { query: never; body: SendMessageBody; answer: Message };
  /** List messages */
  listMessages: { query: ListMessagesQuery; body: never; answer: ListMessagesAnswer };
  /** Get message */
  getMessage: { query: never; body: never; answer: Message };
  /** Edit message */
  editMessage: { query: never; body: EditMessageBody; answer: Message };
  /** Unsend message */
  unsendMessage: { query: never; body: never; answer: Message };
  /** Stream message */
  streamMessage: { query: StreamMessageQuery; body: never; answer: Message };
  /** Show typing */
  showTyping: { query: never; body: ShowTypingBody; answer: ShowTypingAnswer };
  /** Mark read */
  markRead: { query: never; body: MarkReadBody; answer: MarkReadAnswer };
  /** Create broadcast */
  createBroadcast: { query: never; body: CreateBroadcastBody; answer: Broadcast };
  /** List broadcasts */
  listBroadcasts: { query: ListBroadcastsQuery; body: never; answer: ListBroadcastsAnswer };
  /** Get broadcast */
  getBroadcast: { query: never; body: never; answer: Broadcast };
  /** Cancel broadcast */
  cancelBroadcast: { query: never; body: never; answer: Broadcast };
  /** List broadcast recipients */
  listBroadcastRecipients: { query: ListBroadcastRecipientsQuery; body: never; answer: ListBroadcastRecipientsAnswer };
  /** List contacts */
  listContacts: { query: ListContactsQuery; body: never; answer: ListContactsAnswer };
  /** Get contact */
  getContact: { query: never; body: never; answer: Contact };
  /** Update contact */
  updateContact: { query: never; body: UpdateContactBody; answer: Contact };
  /** Erase contact */
  eraseContact: { query: never; body: never; answer: EraseContactAnswer };
  /** Export contact */
  exportContact: { query: never; body: never; answer: ExportContactAnswer };
  /** Create invite */
  createInvite: { query: never; body: CreateInviteBody; answer: Invite };
  /** Upload file */
  uploadFile: { query: UploadFileQuery; body: never; answer: StoredFile };
  /** Download file */
  downloadFile: { query: never; body: never; answer: never };
  /** Delete file */
  deleteFile: { query: never; body: never; answer: DeleteFileAnswer };
  /** List events */
  listEvents: { query: ListEventsQuery; body: never; answer: ListEventsAnswer };
  /** Get event */
  getEvent: { query: never; body: never; answer: SwitchboardEvent };
  /** Create webhook endpoint */
  createWebhookEndpoint: { query: never; body: CreateWebhookEndpointBody; answer: CreateWebhookEndpointAnswer };
  /** List webhook endpoints */
  listWebhookEndpoints: { query: ListWebhookEndpointsQuery; body: never; answer: ListWebhookEndpointsAnswer };
  /** Get webhook endpoint */
  getWebhookEndpoint: { query: never; body: never; answer: WebhookEndpoint };
  /** Update webhook endpoint */
  updateWebhookEndpoint: { query: never; body: UpdateWebhookEndpointBody; answer: WebhookEndpoint };
  /** Delete webhook endpoint */
  deleteWebhookEndpoint: { query: never; body: never; answer: WebhookEndpoint };
  /** Rotate webhook secret */
  rotateWebhookSecret: { query: never; body: RotateWebhookSecretBody; answer: RotateWebhookSecretAnswer };
  /** List webhook deliveries */
  listWebhookDeliveries: { query: ListWebhookDeliveriesQuery; body: never; answer: ListWebhookDeliveriesAnswer };
  /** Get webhook delivery */
  getWebhookDelivery: { query: never; body: never; answer: WebhookDelivery };
  /** Retry webhook delivery */
  retryWebhookDelivery: { query: never; body: RetryWebhookDeliveryBody; answer: WebhookDelivery };
  /** Skip webhook delivery */
  skipWebhookDelivery: { query: never; body: SkipWebhookDeliveryBody; answer: WebhookDelivery };
  /** Ack webhook delivery */
  ackWebhookDelivery: { query: never; body: AckWebhookDeliveryBody; answer: AckWebhookDeliveryAnswer };
  /** Replay event */
  replayEvent: { query: never; body: ReplayEventBody; answer: ReplayEventAnswer };
  /** Create template */
  createTemplate: { query: never; body: CreateTemplateBody; answer: Template };
  /** List templates */
  listTemplates: { query: ListTemplatesQuery; body: never; answer: ListTemplatesAnswer };
  /** Get template */
  getTemplate: { query: never; body: never; answer: Template };
  /** Check health */
  checkHealth: { query: never; body: never; answer: CheckHealthAnswer };
  /** Check readiness */
  checkReadiness: { query: never; body: never; answer: CheckReadinessAnswer };
}
