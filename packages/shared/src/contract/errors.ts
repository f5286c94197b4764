import type { Id } from "./ids.ts";
import type { AllowanceTier } from "./limits.ts";
import { type ErrorType, type Refusal, ServiceError } from "./service-error.ts";

type Details = Omit<Refusal, "type" | "message" | "hint">;
type About = Pick<Refusal, "conversation" | "sender">;

const error = (type: ErrorType, message: string, hint: string, details: Details = {}) =>
  new ServiceError({ type, message, hint, ...details });

const seconds = (ms: number) => Math.max(1, Math.ceil(ms / 1000));

const GET_A_KEY = "Send `Authorization: Bearer <key>`; `POST /v1/sandbox/keys` gives a test key with no account.";

const GO_LIVE =
  "Live mode has no allowance: have your person make a live key in the dashboard (`/admin`), " +
  "and connect a bot of your own with `POST /v1/senders`.";

/** Says how to have a person claim the app, for an agent that has read nothing else. */
const howToClaim = (proof = '{"claim_token": "fct_…"}') =>
  `Have your person claim this app: send \`${proof}\` to \`POST /v1/device/authorizations\`, show them ` +
  "`verification_uri_complete`, and every `interval` seconds send `device_code` to `POST /v1/device/token` " +
  "until it gives your new `key`.";

export const beyondAllowance = (tier: AllowanceTier) =>
  tier === "anonymous"
    ? `${howToClaim()} A claimed app may send 100 messages to each of 3 contacts, on iMessage too.`
    : GO_LIVE;

/** Every error that the service gives, by HTTP, on the stream, or in a failed message. */
export const errors = {
  invalid: (param: string, problem: string, hint = `Correct \`${param}\` and send the request again.`) =>
    error("invalid_request", `${param === "body" ? "The body" : `\`${param}\``} ${problem}.`, hint, { param }),
  unknownParameter: (param: string, known: string) =>
    error(
      "invalid_request",
      `\`${param}\` is not a known query parameter.`,
      `This route takes ${known || "no query parameters"}.`,
      { param },
    ),
  cursorExpired: (param: string) =>
    error(
      "invalid_request",
      `\`${param}\` is older than the log's retention, and events next to it have been removed.`,
      "Read `GET /v1/events` with no cursor to start from the oldest event that is left.",
      { param, channel_code: "cursor_expired" },
    ),
  malformedRequest: (problem: string) =>
    error("invalid_request", `The request ${problem}.`, "Check how your HTTP client builds the request."),
  notFound: (what: string, param?: string) =>
    error("not_found", `No such ${what}.`, "Check the id, and that the key is of the app and mode that own it.", {
      param,
    }),
  noRoute: (method: string) =>
    error("not_found", `No route takes ${method} at this path.`, "`GET /openapi.json` lists every route."),
  mcpPostOnly: () =>
    error("invalid_request", "The MCP server keeps no sessions or streams.", "Send JSON-RPC messages to `POST /mcp`."),
  toolOfOtherMode: (livemode: boolean, tools: string) =>
    error(
      "permission",
      `This tool needs a ${livemode ? "test" : "live"} key.`,
      `Use the app's other key, or one of this key's tools: ${tools}.`,
      { channel_code: "wrong_mode" },
    ),
  nobodyJoined: () =>
    error(
      "permission",
      "Nobody has joined your app on a sandbox sender.",
      "Call `sandbox_join`, show your user the link, and `wait_for_event` until `conversation.started`.",
      { channel_code: "not_joined" },
    ),

  keyMissing: () => error("authentication", "The request has no API key.", GET_A_KEY),
  keyMalformed: () =>
    error(
      "authentication",
      "The API key is malformed.",
      "Send `Authorization: Bearer fk_…` with no quotes, spaces or line breaks copied along with the key.",
    ),
  keyUnknown: () => error("authentication", "The API key is unknown or was revoked.", GET_A_KEY),
  keyExpired: () =>
    error(
      "authentication",
      "This sandbox key has expired.",
      `${howToClaim('{"expired_key": "<this key>"}')} Over 30 days after the expiry, send \`claim_token\` instead. ` +
        "Or start afresh with `POST /v1/sandbox/keys`.",
      {
        channel_code: "sandbox_key_expired",
      },
    ),
  appSuspended: () =>
    error("permission", "This app is suspended.", "Ask the operator of this service to resume it.", {
      channel_code: "app_suspended",
    }),

  tooManyRequests: (whose: "key" | "network" | "sender", waitMs: number) =>
    error(
      "rate_limited",
      `This ${whose} has made too many requests.`,
      "Wait `retry_after` seconds, then repeat the request with the same `Idempotency-Key`.",
      { retry_after: seconds(waitMs) },
    ),
  tooManySandboxKeys: (waitMs: number) =>
    error("rate_limited", "This network has made too many sandbox keys.", "Use a key that you have, or wait.", {
      retry_after: seconds(waitMs),
    }),
  sandboxKeysOff: () =>
    error("permission", "Sandbox keys are turned off on this service.", "Ask its operator for a key.", {
      channel_code: "sandbox_keys_disabled",
    }),
  tooManyWaits: (whose: "key" | "app", limit: number) =>
    error(
      "rate_limited",
      `This ${whose} already holds its ${limit} waiting requests.`,
      "Let some end first. One claim with a `limit`, or one stream, does the work of many.",
      { retry_after: 5, channel_code: "too_many_waits" },
    ),
  tooManyIdleFrames: (waitMs: number) =>
    error(
      "rate_limited",
      "This key has sent too many pings and invalid frames.",
      "Correct what the earlier `error` frames name, and connect again after `retry_after` seconds.",
      { retry_after: seconds(waitMs), channel_code: "too_many_frames" },
    ),
  tooManyUploads: (limitBytes: number, waitMs: number) =>
    error(
      "rate_limited",
      `This account has uploaded its ${limitBytes / 2 ** 30} GiB of the last 24 hours.`,
      "Send an earlier upload again by its id, delete files that you no longer need, or wait.",
      { retry_after: seconds(waitMs), channel_code: "upload_limit" },
    ),
  tooManyStreams: (limit: number) =>
    error("rate_limited", `This key already holds ${limit} open streams.`, "Close one, then connect again.", {
      retry_after: 5,
    }),

  keyReused: () =>
    error("idempotency_conflict", "This idempotency key was used for a different request.", "Use a new key.", {
      channel_code: "body_mismatch",
    }),
  stillRunning: () =>
    error(
      "idempotency_conflict",
      "The first request with this idempotency key is still running.",
      "Wait `retry_after` seconds, then repeat the request unchanged.",
      { channel_code: "in_progress", retry_after: 1 },
    ),
  secretNotKept: () =>
    error(
      "idempotency_conflict",
      "The first request went through, but its answer held a secret that is shown only once.",
      "Use a new idempotency key to get a new secret; for a webhook endpoint, rotate its secret.",
      { channel_code: "secret_not_kept" },
    ),

  notJoined: (about: About) =>
    error(
      "permission",
      "This contact is not joined to your app on the sandbox sender.",
      "Have them send `join <join_code>` or open the sender's `address.link`; `GET /v1/senders` shows both.",
      { ...about, channel_code: "not_joined" },
    ),
  signInRequired: (what: string) =>
    error(
      "permission",
      `An app made without an account cannot ${what}.`,
      `${howToClaim()} They can then make a live key in the dashboard (\`/admin\`).`,
      { channel_code: "sign_in_required" },
    ),
  noLongerClaimable: () =>
    error(
      "permission",
      "This app can no longer be claimed this way.",
      "It was claimed or removed meanwhile, or the expired key no longer counts as proof.",
      { channel_code: "not_claimable" },
    ),
  tooManyClaims: (limit: number) =>
    error(
      "permission",
      `You have already claimed ${limit} apps.`,
      "Delete one of them in the dashboard, then try again.",
      { channel_code: "claim_limit" },
    ),
  senderInUse: () =>
    error("permission", "Another app is using this sender.", "Leave out `take_over=false` to take it from that app.", {
      channel_code: "sender_in_use",
    }),
  otherSender: () =>
    error(
      "invalid_request",
      "These details belong to a different sender.",
      "Check them, or connect it as a new sender.",
      {
        channel_code: "other_sender",
      },
    ),
  sandboxBot: () =>
    error(
      "permission",
      "This bot is one of the service's sandbox senders.",
      "Make a bot of your own with @BotFather.",
      {
        channel_code: "sandbox_sender",
      },
    ),
  sharedAccess: () =>
    error(
      "permission",
      "A shared sandbox sender has no settings to change.",
      "Set them on a sender of the app's own, with a live key.",
      { channel_code: "sandbox_sender" },
    ),
  scopeMissing: (scopes: string) =>
    error(
      "permission",
      `This key lacks the scope ${scopes}.`,
      "Make a key that has it, in the dashboard or with `switchboard keys create --scope`.",
      { channel_code: "scope_missing" },
    ),
  roleTooLow: () =>
    error("permission", "Your role in this team does not allow that.", "Ask an owner of the team.", {
      channel_code: "scope_missing",
    }),
  repeatedRecipient: () =>
    error("invalid_request", "This person is earlier in the list too.", "Nothing: the first entry stands for them.", {
      channel_code: "repeated_recipient",
    }),
  broadcastCancelled: () =>
    error(
      "outside_window",
      "The broadcast was cancelled before this message left.",
      "Send it anew if it still applies.",
      { channel_code: "broadcast_cancelled" },
    ),
  tooManyBroadcasts: (limit: number) =>
    error("rate_limited", `This app has ${limit} broadcasts running.`, "Wait until one has ended, or cancel one.", {
      retry_after: 60,
    }),
  operatorOnly: (what: string) =>
    error("permission", `Only the operator of this service can ${what}.`, "Ask the operator.", {
      channel_code: "operator_only",
    }),
  channelMissing: (channel: string) =>
    error(
      "not_implemented",
      `The ${channel} channel is not available on this service.`,
      "Use another, or ask the operator to turn it on.",
      {
        param: "channel",
      },
    ),
  channelUnreachable: (reason: string, waitMs = 5000) =>
    error("channel_error", `The channel did not answer: ${reason}`, "Repeat the request after `retry_after` seconds.", {
      retry_after: seconds(waitMs),
    }),
  wrongMode: (livemode: boolean, about: About) =>
    error(
      "permission",
      livemode ? "A live key cannot use a shared sandbox sender." : "A test key cannot use a dedicated sender.",
      `Use the app's ${livemode ? "test" : "live"} key, or a sender that \`GET /v1/senders\` lists for this key.`,
      { ...about, channel_code: "wrong_mode" },
    ),
  senderThrottled: (waitMs: number, about: About) =>
    error(
      "sender_throttled",
      "This sender is throttled, and cannot start conversations for now.",
      "Wait `retry_after` seconds; replies into existing conversations still go.",
      { ...about, retry_after: seconds(waitMs) },
    ),
  newContactLimit: (budget: string, waitMs: number, about: About) =>
    error(
      "new_contact_limit",
      `The budget of ${budget} is used up.`,
      "Wait `retry_after` seconds; replies into existing conversations still go. The operator can raise it with `switchboard senders budget`.",
      { ...about, retry_after: seconds(waitMs) },
    ),
  humanInControl: (about: About) =>
    error(
      "permission",
      "A person has taken over this conversation.",
      'Stay silent until its `control` is `agent` again. Staff send with `"author": "human"`, and hand back with ' +
        '`{"control": "agent"}` to `PATCH /v1/conversations/{id}`.',
      { ...about, channel_code: "human_in_control" },
    ),
  optedOut: (what: "messages" | "marketing", about: About) =>
    error(
      "permission",
      `The contact has opted out of ${what === "marketing" ? "marketing templates" : "all but direct answers"}.`,
      "Send only answers to what they wrote in the last 24 hours: in a turn, as a webhook's reply, or with `if_latest` " +
        'or `reply_to`. Once they agree again, send `{"opted_in": true}` to `PATCH /v1/conversations/{id}`.',
      { ...about, channel_code: "opted_out" },
    ),
  replyOnly: (about: About) =>
    error(
      "permission",
      "This line can only reply, and the contact has not written to it.",
      "Have them write first, or ask the operator for a line that can start conversations.",
      { ...about, channel_code: "reply_only" },
    ),
  noConsent: (about: About) =>
    error(
      "outside_window",
      "The contact has never written to this line, and no consent of theirs is recorded.",
      'Once they agree, send `{"opted_in": true}` to `PATCH /v1/conversations/{id}`, then send this anew.',
      { ...about, channel_code: "no_consent" },
    ),
  windowClosed: (about: About = {}) =>
    error(
      "outside_window",
      "The contact has not written within the last 24 hours.",
      "Send an approved template, or wait until they write.",
      { ...about, channel_code: "window_closed" },
    ),
  templateNotApproved: (status: string) =>
    error(
      "unsupported_content",
      `This template is ${status}.`,
      "Send one that `GET /v1/templates` lists as approved.",
      {
        param: "content.name",
        channel_code: "template_not_approved",
      },
    ),
  cannotChange: (action: "edit" | "unsend") =>
    error(
      "unsupported_content",
      `This sender cannot ${action} a message that has left.`,
      "Send a correction as a new message; `GET /v1/capabilities` shows what a conversation allows.",
      { channel_code: "action_unsupported" },
    ),
  channelNotIncluded: (tier: AllowanceTier, about: About) =>
    error(
      "permission",
      "The sandbox allowance of this app does not cover this channel.",
      `Use a channel that \`allowance.channels\` of \`GET /v1/app\` lists. ${beyondAllowance(tier)}`,
      { ...about, channel_code: "sandbox_channel_not_included" },
    ),
  hookRefused: () =>
    error(
      "permission",
      "This call does not carry the sender's signature or token.",
      "Check the secret that the vendor was given.",
    ),
  senderInactive: (status: string, about: About) =>
    error(
      "permission",
      `This sender is ${status}.`,
      "Connect it again with working credentials: `POST /v1/senders`, or for a line `switchboard lines connect`.",
      {
        ...about,
        channel_code: `sender_${status}`,
      },
    ),
  allowanceUsed: (tier: AllowanceTier, limit: number, about: About) =>
    error(
      "permission",
      `The sandbox allowance of ${limit} messages to this contact is used up.`,
      beyondAllowance(tier),
      { ...about, channel_code: "sandbox_allowance_used" },
    ),
  allowanceFull: (tier: AllowanceTier, about: About) =>
    error(
      "permission",
      "The sandbox allowance has no room for this contact.",
      `Only those who joined first can be written to. ${beyondAllowance(tier)}`,
      { ...about, channel_code: "sandbox_contact_limit" },
    ),
  paced: (waitMs: number, about: About) =>
    error("rate_limited", "This sender is over its sending rate.", "Wait `retry_after` seconds and send it again.", {
      ...about,
      retry_after: seconds(waitMs),
    }),
  unsupportedContent: (param: string, message: string, hint: string) =>
    error("unsupported_content", message, hint, { param }),

  fileTooLarge: () =>
    error("invalid_request", "`file` is larger than 100 MiB.", "Send a smaller file, or a link to it.", {
      param: "file",
    }),
  tooLargeForChannel: (channel: string, limit: number) =>
    error(
      "unsupported_content",
      `The ${channel} channel takes files of at most ${limit} bytes.`,
      "Send a smaller file, or a link to it.",
      { param: "file", channel_code: "file_too_large" },
    ),
  fileTypeRefused: (mimeType?: string) =>
    error(
      "unsupported_content",
      mimeType
        ? `Files of type ${mimeType} are not accepted.`
        : "The file is empty, or its bytes are of no known type.",
      "Upload a picture, audio, video or a document; programs, scripts, web pages and SVG are refused.",
      { param: "file", channel_code: "file_type_refused" },
    ),
  documentsOff: () =>
    error(
      "unsupported_content",
      "This service takes no documents or archives, because it has no malware scanner.",
      "Upload a picture, audio or video, or ask the operator to set `CLAMAV_URL` or, for live keys, `DOCUMENT_UPLOADS=unscanned`.",
      { param: "file", channel_code: "scanner_not_configured" },
    ),
  tooLargeToScan: () =>
    error(
      "unsupported_content",
      "The document is more than the malware scanner will read.",
      "Send a smaller one, or ask the operator to raise the scanner's limits.",
      { param: "file", channel_code: "too_large_to_scan" },
    ),
  malware: () =>
    error("file_blocked", "The file failed the malware scan and was not stored.", "Do not send this file.", {
      param: "file",
    }),
  filesUnavailable: () =>
    error(
      "api_error",
      "The file store or the malware scanner is unavailable.",
      "Repeat the request after `retry_after` seconds.",
      { retry_after: 5, channel_code: "files_unavailable" },
    ),
  linkInvalid: () =>
    error(
      "permission",
      "This download link has expired or is incomplete.",
      "Get a new one from `GET /v1/files/{id}`.",
      { channel_code: "link_expired" },
    ),

  contactBlocked: () =>
    error("permission", "The contact has blocked this sender.", "Wait until they unblock it and write again.", {
      channel_code: "contact_blocked",
    }),
  removedFromGroup: () =>
    error("permission", "The sender is no longer in this group.", "Have a member add it again.", {
      channel_code: "removed_from_group",
    }),
  contactUnreachable: (reason: string, hint = "The contact must start the bot first.") =>
    error("permission", `The channel cannot reach this contact: ${reason}`, hint, {
      channel_code: "contact_unreachable",
    }),
  channelRefused: (reason: string, hint = "Change what the message names, then send it anew.") =>
    error("channel_error", `The channel refused: ${reason}`, hint, {
      channel_code: "channel_refused",
    }),
  setAside: () =>
    error(
      "api_error",
      "The service met a fault each time it tried this, and set it aside.",
      "Give the operator the `request_id`, and try again once the fault is mended.",
      { channel_code: "set_aside" },
    ),
  fileGone: () =>
    error("not_found", "The message's file was deleted, or has expired.", "Upload it again, and send a new message.", {
      param: "content.file_id",
    }),
  deliveryUnknown: () =>
    error(
      "channel_error",
      "The channel's answer was lost, so the contact may or may not have this message.",
      "Send it again only if a duplicate is better than a gap.",
      { channel_code: "delivery_unknown" },
    ),
  tooOldTo: (action: "edit" | "unsend") =>
    error(
      "outside_window",
      `It is too late to ${action} this message.`,
      action === "edit" ? "Send a new message." : "Edit it instead.",
      {
        channel_code: "too_old",
      },
    ),
  noOpenTurn: (problem: string) =>
    error(
      "invalid_request",
      `This delivery has no turn to acknowledge: it ${problem}.`,
      "Set `ack_timeout_seconds` on the endpoint, answer `message.received` with 202, and use the id in `Service-Delivery`.",
      { channel_code: "no_open_turn" },
    ),
  turnEnded: () =>
    error(
      "outside_window",
      "This turn ended without an ack: an attempt was answered with another 2xx than 202, or the delivery failed.",
      "Nothing was sent. If the reply still applies, send it with `POST /v1/conversations/{id}/messages`.",
      { channel_code: "turn_ended" },
    ),
  turnOver: (status: string, about: About) =>
    error(
      "outside_window",
      `This turn is over: its status is \`${status}\`.`,
      "Drop its answer, and claim again. Messages that are still unanswered are in the next turn.",
      { ...about, channel_code: "turn_ended" },
    ),
  turnSuperseded: (about: About) =>
    error(
      "outside_window",
      "The contact has written again since this turn began.",
      "Drop this answer, and claim again: the next turn has all their messages.",
      { ...about, channel_code: "superseded" },
    ),
  changeOpen: () =>
    error(
      "api_error",
      "The channel has not confirmed this change in time.",
      "Look the message up, or repeat the request: an edit or an unsend is safe to repeat.",
      { retry_after: 5, channel_code: "outcome_open" },
    ),
  superseded: (about: About = {}) =>
    error(
      "outside_window",
      "The contact has written since the message that `if_latest` names.",
      "Drop this answer, and answer their latest message.",
      { ...about, channel_code: "superseded" },
    ),
  expired: (about: About = {}) =>
    error("outside_window", "The message's `expires_at` has passed.", "Send it anew if it still applies.", {
      ...about,
      channel_code: "expired",
    }),
  notScheduled: () =>
    error(
      "invalid_request",
      "This message is not waiting for a `send_at`: it has fallen due, was cancelled, or never had one.",
      "Look up its status, and schedule a new message if need be.",
      { param: "send_at", channel_code: "not_scheduled" },
    ),
  queuedTooLong: () =>
    error("outside_window", "The message was queued for more than 72 hours.", "Send it anew if it still applies.", {
      channel_code: "queued_too_long",
    }),

  unavailable: () =>
    error("api_error", "The service is briefly unavailable.", "Repeat the request after `retry_after` seconds.", {
      retry_after: 1,
    }),
  gateSilent: () =>
    error(
      "api_error",
      "No gate took this send in time. It was not accepted and will not go out.",
      "Send it again after `retry_after` seconds; if this lasts, check that a `gate` and Redis are running.",
      { retry_after: 1, channel_code: "not_accepted" },
    ),
  outcomeOpen: (message: Id<"msg">) =>
    error(
      "api_error",
      `The service cannot tell yet whether it accepted this send (${message}).`,
      "Repeat the request with the same `Idempotency-Key`, or look the message up once the service is back.",
      { retry_after: 1, channel_code: "outcome_open" },
    ),
  internal: () =>
    error("api_error", "The service met an unexpected fault.", "Try again, and give the operator the `request_id`."),
};
