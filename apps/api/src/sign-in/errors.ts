import { type Refusal, ServiceError } from "@switchboard/shared/contract/service-error";

const error = (type: Refusal["type"], message: string, hint: string, details: Partial<Refusal> = {}) =>
  new ServiceError({ type, message, hint, ...details });

const wait = (message: string, ms: number) =>
  error("rate_limited", message, "Wait a little, then try again.", { retry_after: Math.max(1, Math.ceil(ms / 1000)) });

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
  tooManyAttempts: (ms: number) => wait("This network has tried to sign in too often.", ms),
  tooManyRequests: (ms: number) => wait("You have made too many requests.", ms),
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
