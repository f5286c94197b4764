import type { ErrorObject } from "@switchboard/shared/contract/service-error";
import { ApiError } from "./api.ts";

// The API's errors are written for a programmer. These are the same for the person at the dashboard.

const BY_CODE: Record<string, string> = {
  app_suspended: "The operator has suspended this app.",
  contact_blocked: "This person has blocked the sender. Nothing reaches them until they unblock it.",
  delivery_unknown: "The channel gave no answer, so this may or may not have arrived.",
  expired: "Its time ran out before it could be sent.",
  human_in_control: "It was not sent, because a person had taken over.",
  no_consent: "This person has not agreed to be written to.",
  not_joined: "This person has joined another app on the sandbox, so nothing reaches them from this one.",
  opted_out: "This person has opted out. They can only be answered within a day of writing.",
  queued_too_long: "It waited three days to be sent, and was dropped.",
  removed_from_group: "The bot was removed from this group. Nothing reaches it until a member adds the bot again.",
  sandbox_allowance_used: "The sandbox allowance for this person is used up. Live mode has no allowance.",
  sender_banned: "The sender is disconnected. Reconnect it under Senders.",
  sender_flagged: "The channel has stopped the sender. See why under Senders.",
  superseded: "It was not sent, because the person had written again.",
  window_closed: "WhatsApp's 24 hours have ended. Only an approved template reaches this person now.",
};

const isForProgrammers = (text: string) => /`|\/v1\/|\b[a-z]+_[0-9A-Z]{26}\b|\brequest\b/.test(text);

/** `subject` stands for the field that the error names. */
export function explainError(
  { message = "", hint = "", channel_code = "", param }: Partial<ErrorObject>,
  subject?: string,
): string {
  const known = BY_CODE[channel_code];
  if (known) return known;
  const inWords = (name: string) =>
    (name === param && subject) || (name.split(".").findLast((part) => /\D/.test(part)) ?? name).replaceAll("_", " ");
  const said = message.replace(/`([^`]+)`/g, (_, name) => inWords(name));
  return `${said.charAt(0).toUpperCase()}${said.slice(1)} ${isForProgrammers(hint) ? "" : hint}`.trim();
}

export const explainFailure = (error: Error, subject?: string) =>
  error instanceof ApiError ? explainError({ ...error.error, message: error.message }, subject) : error.message;
