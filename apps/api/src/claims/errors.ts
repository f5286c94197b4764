import { errors } from "@switchboard/shared/contract/errors";
import { ServiceError } from "@switchboard/shared/contract/service-error";

const wait = (message: string, hint: string, waitMs: number) =>
  new ServiceError({ type: "rate_limited", message, hint, retry_after: Math.max(1, Math.ceil(waitMs / 1000)) });

const START_AGAIN = "Have your agent start the sign-in again.";

export const claimErrors = {
  tokenUnknown: (param: string) =>
    errors.invalid(
      param,
      "is unknown, or its app was already claimed or removed",
      "Use the whole `claim_token` or `claim_url` that `POST /v1/sandbox/keys` gave. A claimed app is in its owner's dashboard.",
    ),
  keyIsNoProof: (problem: string) =>
    errors.invalid("expired_key", problem, "Send the `claim_token` that came with the key instead."),

  codeUnknown: () =>
    new ServiceError({
      type: "not_found",
      message: "No sign-in has this code.",
      hint: "Check it against the code that your agent shows.",
      param: "user_code",
    }),
  codeExpired: () => errors.invalid("user_code", "has expired", START_AGAIN),
  codeDecided: (status: string) => errors.invalid("user_code", `was already ${status}`, START_AGAIN),
  tooManyCodes: (waitMs: number) => wait("Too many codes have been tried.", "Wait a few minutes.", waitMs),
  tooManySignIns: (waitMs: number) =>
    wait("This network has started too many sign-ins.", "Finish one that you have started, or wait.", waitMs),
  tooManyPolls: (waitMs: number) =>
    wait("This network has polled too often.", "Wait `retry_after` seconds, then poll again.", waitMs),
  pollTooSoon: (waitMs: number) =>
    wait("This sign-in was polled too soon.", "Wait `interval` seconds between polls.", waitMs),
};
