import { errors } from "@switchboard/shared/contract/errors";
import { type Refusal, ServiceError } from "@switchboard/shared/contract/service-error";

const error = (type: Refusal["type"], message: string, hint: string, details: Partial<Refusal> = {}) =>
  new ServiceError({ type, message, hint, ...details });

const wait = (message: string, hint: string, waitMs: number) =>
  error("rate_limited", message, hint, { retry_after: Math.max(1, Math.ceil(waitMs / 1000)) });

const SLOW_DOWN = "Wait a little, then try again.";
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
    error("not_found", "No sign-in has this code.", "Check it against the code that your agent shows.", {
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

/** Errors that only the dashboard meets. */
export const signInErrors = {
  signedOut: () => error("authentication", "You are not signed in, or your session has ended.", "Sign in again."),
  otherOrigin: () =>
    error(
      "permission",
      "This request did not come from the dashboard.",
      "Open the dashboard at the service's BASE_URL.",
    ),
  tokenMismatch: () =>
    error("permission", "The `Dashboard-Token` header is missing, or is of another session.", "Reload the page."),
  linkInvalid: () =>
    error(
      "not_found",
      "This sign-in link has been used, has expired or is incomplete.",
      "The operator can make a new one with `switchboard login-link`.",
      { param: "token" },
    ),
  inviteInvalid: () =>
    error(
      "not_found",
      "This invitation has been used, has expired or is incomplete.",
      "Ask an owner of the team for a new one.",
      { param: "token" },
    ),
  alreadyMember: () =>
    error("invalid_request", "You are in this team already.", "Pass the link on to the person whom it is for."),
  guestOnly: () =>
    error(
      "permission",
      "You signed in by an invitation, which holds for that one team.",
      "Sign out, and sign in another way.",
    ),
  tooManyAttempts: (ms: number) => wait("This network has tried to sign in too often.", SLOW_DOWN, ms),
  tooManyRequests: (ms: number) => wait("You have made too many requests.", SLOW_DOWN, ms),
};

type FailureCode =
  | "denied"
  | "expired"
  | "signup_closed"
  | "email_unverified"
  | "email_taken"
  | "provider_error"
  | "unknown_provider"
  | "rate_limited";

/** Ends a sign-in through a provider at `/admin/login?error=<code>`. */
export class SignInFailure extends Error {
  readonly code: FailureCode;

  constructor(code: FailureCode) {
    super(code);
    this.code = code;
  }
}
