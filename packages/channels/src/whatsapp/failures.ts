import { errors } from "@switchboard/shared/contract/errors";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import type { ActionOutcome, ChannelFailure, SendOutcome } from "../channel.ts";
import type { Fault, GraphFailure } from "./graph-api.ts";

// The code decides, not the HTTP status: Meta reports throttling as a 400.

/** Rate limits and maintenance. The call did nothing. */
const PASSING = new Set([4, 80007, 80008, 130429, 131016, 131056, 131057, 133004]);
/** Faults of Meta's own, of which it does not say that the call did nothing. */
const IN_DOUBT = new Set([1, 2, 131000]);
const SPAM_LIMIT = 131048;

const FLAGS = new Map([
  [0, "token_refused"],
  [190, "token_refused"],
  [3, "permission_missing"],
  [10, "permission_missing"],
  [131005, "permission_missing"],
  [33, "number_not_found"],
  [368, "account_restricted"],
  [131031, "account_restricted"],
  [131042, "billing_problem"],
  [131045, "number_unregistered"],
  [133010, "number_unregistered"],
]);

const UNREACHABLE = new Map([
  [130472, "Meta withholds marketing templates from this person; send another kind."],
  [130497, "Meta does not let this account write to the person's country."],
  [131021, "A number cannot write to itself."],
  [131026, "Check that the number is on WhatsApp, with a current version of the app."],
  [131030, "Add the number to the test number's recipients in Meta's console."],
  [131049, "The person has had their share of marketing templates; wait a day."],
  [131050, "The person has opted out of marketing templates; do not send them again."],
  [131062, "Send this to the person's phone number, not their user id."],
]);

const TEMPLATE_STATES = new Map([
  [132001, "missing or not approved"],
  [132015, "paused"],
  [132016, "disabled"],
]);

const CONTENT_FAULTS = new Map([
  [131051, "content.type"],
  [131053, "content.file_id"],
  [132000, "content.parameters"],
  [132012, "content.parameters"],
  [132018, "content.parameters"],
]);

/** Why the sender cannot work until its owner acts, if that is what the code says. */
export function flagOf({ code = -1 }: Fault): string | undefined {
  return code >= 200 && code <= 299 ? "permission_missing" : FLAGS.get(code);
}

export const throttleOf = ({ code }: Fault) => (code === SPAM_LIMIT ? "spam_limit" : undefined);

/** For a refusal that is not about what the message says. */
function hintFor(code: number): string | undefined {
  if (PASSING.has(code) || IN_DOUBT.has(code)) return "Nothing is wrong with the message. Send it again later.";
  if (code === SPAM_LIMIT) return "Meta limits this number, since people blocked or reported it. Send less, and later.";
  const flag = flagOf({ code, description: "" });
  if (flag === "billing_problem") return "Mend the payment method in Meta's console, then connect the number again.";
  return flag && "Mend what this names in Meta's console, then connect the number again.";
}

export function refusalOf({ code = -1, description }: Fault): Refusal {
  if (code === 131047) return errors.windowClosed().refusal;
  const advice = UNREACHABLE.get(code);
  if (advice) return errors.contactUnreachable(description, advice).refusal;
  const state = TEMPLATE_STATES.get(code);
  if (state) return errors.templateNotApproved(state).refusal;
  const param = CONTENT_FAULTS.get(code);
  if (!param) return errors.channelRefused(description, hintFor(code)).refusal;
  return errors.unsupportedContent(param, `WhatsApp refused this content: ${description}`, "Send it in another form.")
    .refusal;
}

/** What a failure means for a call that reads. */
export function toFailure(failure: GraphFailure): ChannelFailure {
  if (failure.kind === "lost") return { kind: "unavailable", reason: failure.reason };
  const reason = flagOf(failure);
  if (reason || failure.status === 401) return { kind: "unauthorized", reason };
  return { kind: "unavailable", reason: failure.description };
}

/** For a call that changes something and is safe to repeat. */
export function toActionOutcome(failure: GraphFailure): Exclude<ActionOutcome, { kind: "done" }> {
  if (failure.kind === "lost") return toFailure(failure);
  const { status, code = -1 } = failure;
  if (PASSING.has(code) || IN_DOUBT.has(code) || flagOf(failure) || status >= 500 || [401, 429].includes(status))
    return toFailure(failure);
  return { kind: "refused", refusal: refusalOf(failure), throttle: throttleOf(failure) };
}

/** Meta gives some plain refusals as a 500. Code 0 is too vague to prove that nothing went. */
const namesItsCause = (fault: Fault) => !!fault.code && (PASSING.has(fault.code) || !!flagOf(fault));

/** For a send, which is not. */
export function toSendOutcome(failure: GraphFailure): SendOutcome {
  if (failure.kind === "lost" && failure.written) return { kind: "unknown", reason: failure.reason };
  if (
    failure.kind === "error" &&
    (IN_DOUBT.has(failure.code ?? -1) || (failure.status >= 500 && !namesItsCause(failure)))
  ) {
    return { kind: "unknown", reason: failure.description };
  }
  return toActionOutcome(failure);
}
