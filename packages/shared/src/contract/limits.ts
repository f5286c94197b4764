export const API_VERSION = "2026-11-01";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const MAX_JSON_BYTES = 1024 * 1024;
export const MAX_JSON_DEPTH = 32;
export const MAX_TEXT_CHARACTERS = 100_000;
export const MAX_REPLY_PIECES = 10;
export const MAX_ENDPOINTS = 20;

export const ALLOWANCE_TIERS = {
  anonymous: { contacts: 1, messagesPerContact: 50, channels: ["telegram"] },
  signed_in: { contacts: 3, messagesPerContact: 100, channels: ["telegram", "imessage"] },
} as const;
export type AllowanceTier = keyof typeof ALLOWANCE_TIERS;
