export { Switchboard, type UploadOptions } from "./client.ts";
export { ConnectionError, SwitchboardError, WebhookError } from "./errors.ts";
export type * from "./generated/types.ts";
export type { ClientOptions, RequestOptions } from "./options.ts";
export type { List, Page } from "./paging.ts";
export type { Sendable } from "./send.ts";
export type { EventOf, EventStream, StreamOptions } from "./stream/stream.ts";
export { type SignOptions, signWebhook, type VerifyOptions, verifyWebhook } from "./webhooks.ts";
