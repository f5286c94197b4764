import type { JsonSchema } from "./json-schema.ts";

// The words are here rather than in the schemas, so that a process which serves no documentation never loads them.

export const SCHEMA_NOTES: Record<string, string> = {
  Message: "One piece of content, from a contact or to one.",
  Content: "What a message holds.",
  ContentInput: "Content to send. A string is plain text.",
  StoredFile: "A file that an app uploaded or a contact sent.",
  Conversation: "One sender talking with one contact.",
  Contact: "A person on one channel, as one app and mode know them.",
  Sender: "The bot, line or number that an agent speaks through.",
  Invite: "A one-use link that ties whoever opens it to a user of yours.",
  Template: "A WhatsApp message that Meta reviews, and that may be sent outside the 24-hour window.",
  Capabilities: "What a channel can show and do.",
  Event: "One entry in the log of an app and mode. `type` decides the shape of `data`.",
  EventType: "The kinds of event. The list is closed within a version.",
  WebhookEndpoint: "A URL that events are posted to.",
  WebhookDelivery: "One event on its way to one endpoint.",
  WebhookAttempt: "One try at a delivery.",
  WebhookReply: "An answer to `message.received` that is sent into its conversation.",
  App: "One agent's integration, with a test mode and a live mode.",
  Account: "The owner of apps.",
  ApiKey: "What is kept about a key. The key itself is shown only when it is made.",
  Allowance: "What a sandbox app may send, and how much of it is used.",
  Metadata: "Up to 20 pairs of strings of your own, given back unchanged.",
  Error: "Why something was refused or failed.",
  ErrorAnswer: "The body of every error answer.",
  ServerFrame: "A frame that the stream sends.",
  ClientFrame: "A frame that the stream takes. Each gets one `ack`, `pong` or `error` with the same `ref`.",
};

/** By `Schema.field`, or by `field` alone where it means the same everywhere. */
const FIELD_NOTES: Record<string, string> = {
  livemode: "Whether it belongs to live mode.",
  has_more: "Whether more items lie in the direction of paging.",
  fallback:
    "For [what the channel cannot show](/docs/content#when-a-channel-cannot-show-it): `auto`, or content to send instead.",
  control: "[Who answers](/docs/sending#handing-over-to-a-person). Under `human`, the agent's sends are refused.",
  author: "Who on the app's side writes. By default `agent`, which is refused while `control` is `human`.",
  "Message.author": "Who wrote a message of the app's.",
  then_control: "Sets the conversation's `control` once the message has left. In a reply, once its last piece has.",
  if_latest:
    "The contact's message that this answers. It does not leave if they have [written since](/docs/sending#no-stale-answers).",
  "WebhookReply.if_latest":
    "With `true`, the reply does not leave if the contact has written since the delivered message.",
  send_at:
    "When it [is to leave](/docs/sending#later-or-not-at-all), in any offset and at most 90 days ahead. A past time means now.",
  "Message.expires_at": "It fails as `expired` unless it has begun to leave by then.",
  scheduled: "True while a message waits for its `send_at`.",
  on_unknown: "With `resend`, a call whose answer was lost is repeated, at the risk of a duplicate.",
  "Message.parts": "For a message shown in several: how many, and how many have gone.",
  "Message.edit_of": "The message that this is the contact's new version of.",
  "Message.album": "The same for files that were sent together.",
  "Message.original": "The channel's own structure for what arrived as readable text, such as a location.",
  "Sender.problem": "Why the sender's [messages cannot be read](/docs/content#when-a-sender-cannot-be-read).",
  content: "See [what can be sent](/docs/content).",
  "Message.content": "What was written.",
  "Capabilities.content": "How each type of content is shown.",
  reply_to: "The message of the same conversation that this one quotes.",
  to: "Exactly one of `contact` and `address`. What an address is depends on [the channel](/docs/channels#what-each-can-do).",
  ref: "Your own label for a frame, repeated in its answer.",
  idempotency_key: "As the `Idempotency-Key` header, with which it shares its keys.",
  key: "The API key. Shown only this once.",
  secret: "Signs this endpoint's deliveries. Shown only this once.",
  claim_token: "Proves who made the app. Shown only this once.",
  bot_token: "The bot's token, from @BotFather.",
  phone_number_id: "Meta's id of the number, not the phone number itself.",
  business_account_id: "The id of the WhatsApp Business Account that holds the number.",
  access_token: "A system user's token. See [connecting a number](/docs/channels#connect-a-number).",
  app_secret: "The Meta app's secret, which signs its webhooks.",
  examples: "A sample of each variable, in order, for Meta's reviewers.",
  window_closing: "Logs `conversation.window_closing` even if no endpoint lists it.",
  "Sender.quality_rating": "Meta's rating of a WhatsApp number.",
  "Sender.webhook": "What to enter in Meta's console. Only in the answer to connecting a WhatsApp number.",
  "Template.status": "Only an `approved` template can be sent.",
  "Template.rejection_reason": "Meta's reason for rejecting it.",
  ack_timeout_seconds:
    "A 202 to `message.received` holds the conversation's next events this long, or until its ack. 0 is off.",
  merge_window_ms: "Messages less than this apart, or that came during a held turn, are one delivery. 0 is off.",
  burst:
    "In a webhook to an endpoint with `merge_window_ms`: the turn's messages, oldest first, ending with `message`.",
  duplicate: "The turn had its ack or its reply already, so this request sent nothing.",
  events: "The event types to deliver. By default, all but `conversation.window_closing`.",
  overlap_seconds: "How long the old secret goes on signing too. By default, a day.",
  opted_in: "Whether the contact wrote, joined or is recorded as consenting, and has not blocked the sender since.",
  last_inbound_at: "When the contact last wrote.",
  window_open_until: "Until when free-form messages may be sent, on a channel that has such a window.",
  reply: "One piece of content, or up to 10 to send in order.",
  "Message.direction": "`in` from the contact, `out` from the app.",
  "Message.status": "See [message states](/docs/sending#message-states).",
  "Message.updated_at": "When the status last changed.",
  "Message.channel_message_id": "The channel's own id, once it has the message.",
  "Message.delivered_as": "Set when the contact was shown something other than `content`.",
  "Message.error": "Why the message failed.",
  "Message.erased": "Set in the event log once the contact was erased. The content is then empty.",
  "Sender.kind": "A `shared` sender is the sandbox's, and a `dedicated` one the app's own.",
  "Sender.status": "See [sender states](/docs/api#sender-states).",
  "Sender.status_reason": "Why the sender is not active.",
  "Sender.link": "Opens a chat with the sender. On a shared sender it also joins this app.",
  once: "Only [the first tap](/docs/content#one-tap-buttons) counts.",
  access: "Who reaches the agent through a dedicated sender. See [invite-only senders](/docs/api#invite-only-senders).",
  external_id: "Your own id for the person, which an [invite](/docs/api#invites) gives to their contact.",
  expires_in_seconds: "How long the link works. By default, 7 days.",
  "Invite.link": "Opens the chat with the invite's code. Shown only this once.",
  "Sender.can_start": "Whether the sender may write first.",
  "Sender.join_code": "A person joins this app by sending `join` and this code.",
  "Sender.throttled_until": "When the sender may start conversations again.",
  "Event.timing": "When the service received the event, stored it, and sent this copy.",
  "Event.webhook_status": "Set when a delivery of the event ran out of retries or was skipped.",
  "WebhookEndpoint.status": "A disabled endpoint is posted nothing.",
  "WebhookDelivery.held_until": "Set while the turn waits for its ack. With none by then, it is delivered again.",
  "WebhookDelivery.merged_into": "The delivery whose `data.burst` carries this message, and whose status this follows.",
  "WebhookDelivery.error": "Why the reply in the endpoint's answer was not sent.",
  "WebhookAttempt.response": "The first 1,024 bytes of the answer.",
  "WebhookAttempt.failure": "Why there was no complete answer.",
  "App.api_version": "The version used when a request names none.",
  "Error.type": "The thing to branch on. See [errors](/docs/errors).",
  "Error.message": "For people. Its wording may change.",
  "Error.hint": "What to change.",
  "Error.param": "The field, parameter or header at fault, as a dotted path.",
  "Error.retry_after": "Seconds until it is worth trying again.",
  "Error.channel_code": "A finer reason. New ones may appear within a version.",
  "Error.request_id": "Identifies the request to the operator.",
};

export const PARAMETER_NOTES: Record<string, string> = {
  limit: "The most items to give.",
  after: "An id from this list: gives what follows it.",
  before: "An id from this list: gives what precedes it. Not together with `after`.",
  wait: "While the page would be empty, waits up to this many seconds for an item.",
  format: "How the text is written. Default `plain`.",
  metadata: "The message's metadata, as a JSON object.",
  type: "Only events of this type. Repeat it for several.",
};

/** Adds what is known about each field, at any depth, of the schema named `owner`. */
export function noteFields(schema: JsonSchema, owner: string): JsonSchema {
  for (const [name, field] of Object.entries(schema.properties ?? {})) {
    field.description ??= FIELD_NOTES[`${owner}.${name}`] ?? FIELD_NOTES[name];
  }
  const { properties = {}, items = [], anyOf = [], oneOf = [] } = schema;
  for (const child of [Object.values(properties), items, anyOf, oneOf].flat()) noteFields(child, owner);
  return schema;
}
