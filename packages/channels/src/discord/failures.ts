import { errors } from "@switchboard/shared/contract/errors";
import { SECOND } from "@switchboard/shared/contract/limits";
import type { ActionOutcome, ChannelFailure } from "../channel.ts";
import type { DiscordFailure } from "./rest.ts";

const BAD_TOKEN = 50014;
const WAIT = [20016, 20028, 40003];
const UNREACHABLE = [10003, 10013, 50013, 50007, 50278, 160005, 50083, 40058];
const BAD_CONTENT = [50006, 50035, 40005, 10014, 200000, 240000];
const NO_ACCESS = 50001;
export const UNKNOWN_MESSAGE = 10008;

/** Whether Discord has refused this one call for good, while the sender itself works. */
export const isFinal = (failure: DiscordFailure): failure is Extract<DiscordFailure, { kind: "error" }> =>
  failure.kind === "error" && failure.status !== 401 && failure.code !== BAD_TOKEN && !WAIT.includes(failure.code);

/** What a failure means for a call that reads. */
export function toFailure(failure: DiscordFailure): ChannelFailure {
  if (failure.kind === "lost") return { kind: "unavailable", reason: failure.reason };
  if (failure.kind === "limited")
    return { kind: "unavailable", reason: "Discord asks for a pause", waitMs: failure.waitMs };
  if (failure.status === 401 || failure.code === BAD_TOKEN) return { kind: "unauthorized" };
  return {
    kind: "unavailable",
    reason: failure.description,
    waitMs: WAIT.includes(failure.code) ? 5 * SECOND : undefined,
  };
}

/** For a call that changes something and is safe to repeat. */
export function toActionOutcome(failure: DiscordFailure): Exclude<ActionOutcome, { kind: "done" }> {
  return isFinal(failure) ? { kind: "refused", refusal: refusalFor(failure).refusal } : toFailure(failure);
}

function refusalFor({ code, description }: { code: number; description: string }) {
  if (code === NO_ACCESS) return errors.removedFromGroup();
  if (UNREACHABLE.includes(code)) {
    return errors.contactUnreachable(
      description,
      "Check that the bot may post there, or that the person shares a server with it and takes direct messages.",
    );
  }
  return BAD_CONTENT.includes(code)
    ? errors.unsupportedContent("content", `Discord refused this content: ${description}`, "Send it in another form.")
    : errors.channelRefused(description);
}
