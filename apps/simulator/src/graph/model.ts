import { randomBytes, randomInt } from "node:crypto";
import type { Button, ChatFile } from "../world/model.ts";
import type { TemplateDraft } from "./template-rules.ts";

export const STATUSES = ["sent", "delivered", "read", "played", "failed"] as const;
export type Status = (typeof STATUSES)[number];

export const DAY_MS = 86_400_000;

export interface BusinessNumber {
  /** The same as `phone_number_id`. */
  id: string;
  phone_number_id: string;
  business_account_id: string;
  access_token: string;
  /** Stands for the Meta app: numbers that share it share a callback. */
  app_secret: string;
  phone: string;
  quality_rating: string;
  ban_state?: string;
  auto_statuses: boolean;
  status_order: Status[];
  early_statuses: boolean;
  duplicates: boolean;
  rate_limits: boolean;
  page_size: number;
}

/** A person, as one number knows them. */
export interface Customer {
  address: string;
  user_id: string;
  username?: string;
  hidesPhone?: boolean;
  lastWroteMs?: number;
}

/** What a send puts on the phone, before its formatting is read. */
export interface Shown {
  raw?: string;
  file?: ChatFile;
  buttons?: Button[];
  /** How a tap on one of the buttons is reported. */
  tapAs?: "button_reply" | "list_reply" | "button";
}

/** A send that was answered 200, whether or not it reached the phone. */
export interface Accepted {
  id: string;
  address: string;
  byUserId: boolean;
  callbackData?: string;
  tapAs?: Shown["tapAs"];
}

export interface Media {
  id: string;
  numberId: string;
  file: ChatFile;
  /** In hex. */
  sha256: string;
  expiresMs: number;
}

export interface Template extends TemplateDraft {
  id: string;
  status: string;
  rejected_reason: string;
  createdMs: number;
}

/** Fifteen digits, so that it survives being sent as a JSON number. */
export const newObjectId = () => String(10 ** 14 + randomInt(2 ** 47));
export const newMessageId = () => `wamid.HBg${randomBytes(29).toString("base64")}`;
