import { CHANNEL_FACTS } from "./channels.ts";

export const API_VERSION = "2026-11-01";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Room for the longest text even as `\u` escapes, in which an emoji takes 12 bytes. */
export const MAX_JSON_BYTES = 2 * 1024 * 1024;
export const MAX_JSON_DEPTH = 32;
export const MAX_TEXT_CHARACTERS = 100_000;
export const MAX_REPLY_PIECES = 10;
export const MAX_TURN_SENDS = 1000;
export const MAX_WAIT_SECONDS = 50;
export const MAX_SCHEDULE_DAYS = 90;
export const MAX_ENDPOINTS = 20;
/** A person who has this many apps, however they came by them, can make no more. */
export const MAX_APPS_TO_MAKE = 20;

export const MAX_CLAIMED_APPS = 10;
/** How long after it expired a sandbox key can be revived, or prove a claim. */
export const KEY_REVIVAL_MS = 30 * DAY;
/** How long after a device code's expiry the person's decision can still be collected. */
export const DEVICE_COLLECTION_MS = 60 * MINUTE;

const channelsFor = (tier: string) =>
  (Object.keys(CHANNEL_FACTS) as (keyof typeof CHANNEL_FACTS)[]).filter((name) =>
    CHANNEL_FACTS[name].tiers.includes(tier),
  );

export const ALLOWANCE_TIERS = {
  anonymous: { contacts: 1, messagesPerContact: 50, channels: channelsFor("anonymous") },
  signed_in: { contacts: 3, messagesPerContact: 100, channels: channelsFor("signed_in") },
} as const;
export type AllowanceTier = keyof typeof ALLOWANCE_TIERS;

export const KIB = 1024;

export const MIB = 1024 * KIB;

/** An account's uploads in 24 hours. */
export const UPLOAD_BYTES_PER_DAY = 20 * 1024 * MIB;

/** What a smaller file counts as, which bounds their number too. */
export const LEAST_UPLOAD_BYTES = 512 * KIB;

/** A page of messages, events or turns ends before the item that would take it past this. */
export const MAX_PAGE_BYTES = 1 * MIB;

/** What the pages that one process is still sending may hold together, and those of one app. */
export const MAX_PAGES_BYTES = 48 * MIB;

export const APP_PAGES_BYTES = 16 * MIB;

/** A page up to this size is not counted, so large ones cannot crowd out ordinary ones. */
export const SMALL_PAGE_BYTES = 256 * KIB;

export const BROADCASTS = { recipients: 10_000, bodyBytes: 8 * MIB, running: 20 };
