import { expect, test } from "vitest";
import { toFailure, toSendOutcome } from "./failures.ts";

const error = (status, description = "Oops", retryAfter = undefined) => ({
  kind: "error",
  status,
  description,
  retryAfter,
});
const lost = (written) => ({ kind: "lost", reason: "ECONNRESET", written });

test.each([lost(true), error(500), error(502)])("after %j a send is unknown, while a poll is repeated", (failure) => {
  expect(toSendOutcome(failure).kind).toBe("unknown");
  expect(toFailure(failure).kind).toBe("unavailable");
});

test.each([
  [lost(false), { kind: "unavailable", reason: "ECONNRESET" }],
  [error(401), { kind: "unauthorized" }],
  [error(429, "Too Many Requests", 35), { kind: "unavailable", reason: "Too Many Requests", waitMs: 35_000 }],
  [error(429, "Too Many Requests"), { kind: "unavailable", reason: "Too Many Requests", waitMs: 1000 }],
])("after %j a call is known to have had no effect", (failure, trouble) => {
  expect(toSendOutcome(failure)).toEqual(trouble);
  expect(toFailure(failure)).toEqual(trouble);
});

test.each([
  [403, "Forbidden: bot was blocked by the user", "permission", "contact_blocked"],
  [403, "Forbidden: user is deactivated", "permission", "contact_unreachable"],
  [403, "Forbidden: bot can't initiate conversation with a user", "permission", "contact_unreachable"],
  [400, "Bad Request: chat not found", "permission", "contact_unreachable"],
  [400, "Bad Request: message is too long", "unsupported_content", undefined],
  [400, "Bad Request: this link is blocked", "channel_error", "channel_refused"],
])("%i %j refuses a send as %s, %s", (status, description, type, channel_code) => {
  const { kind, refusal } = toSendOutcome(error(status, description));
  expect([kind, refusal.type, refusal.channel_code]).toEqual(["refused", type, channel_code]);
});

test("Telegram's words are passed on, made storable", () => {
  expect(toSendOutcome(error(400, "bad\0byte")).refusal.message).toContain("bad\uFFFDbyte");
  expect(toFailure(error(409, "bad\0byte")).reason).toBe("bad\uFFFDbyte");
});
