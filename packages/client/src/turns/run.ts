import type { Switchboard } from "../client.ts";
import type { TurnObject } from "../generated/types.ts";
import { isPassing } from "../retry.ts";
import { isOver } from "./lease.ts";
import { Replies } from "./replies.ts";
import { report, type Turn, TurnEnded, type TurnHandler, type TurnOptions } from "./turn.ts";

const APOLOGY = "Sorry, I can't answer right now. Please try again in a moment.";
/** The service shows typing for a minute at most. */
const TYPING_EVERY_MS = 50_000;

export interface Agent {
  sb: Switchboard;
  handler: TurnHandler;
  options: TurnOptions;
}

function forHandler(claimed: TurnObject, replies: Replies, signal: AbortSignal): Turn {
  const { id: claim, status: _status, expires_at: _expiry, ...turn } = claimed;
  const id = turn.messages.at(-1)?.id ?? turn.conversation.id;
  return { ...turn, id, claim, signal, say: (what) => replies.say(what) };
}

async function answer({ handler }: Agent, turn: Turn, replies: Replies): Promise<void> {
  const given = await handler(turn);
  if (given && typeof given === "object" && Symbol.asyncIterator in given) {
    if (await replies.stream(given, turn.signal)) return;
    if (!(await replies.hasSpoken())) throw new Error("The handler's stream was empty, and nothing else was sent.");
    return replies.answer(undefined);
  }
  turn.signal.throwIfAborted();
  return replies.answer(given ?? undefined);
}

/** Runs the handler and ends the turn. Gives false if the turn is left for the caller to give back. */
export async function runTurn(agent: Agent, claimed: TurnObject, ending: AbortController, timeoutMs: number) {
  const { sb, options } = agent;
  const { signal } = ending;
  const replies = new Replies(sb, claimed);
  signal.addEventListener("abort", () => replies.dropDraft());
  replies.typing("on");
  const typing = setInterval(() => replies.typing("on"), TYPING_EVERY_MS);
  let timer: ReturnType<typeof setTimeout> | undefined;
  const overdue = new Promise<never>((_, reject) => {
    timer = setTimeout(reject, Math.min(timeoutMs, 2 ** 31 - 1), new TurnEnded("timeout"));
  });
  try {
    // An interrupted handler is waited for, so that turns do not overlap, but only until its time is up.
    await Promise.race([answer(agent, forHandler(claimed, replies, signal), replies), overdue]);
    return true;
  } catch (failure) {
    if (signal.aborted || isOver(failure)) return false;
    ending.abort(failure instanceof TurnEnded ? failure : undefined);
    report(options, failure);
    if (options.apology !== null) {
      const isSent = await replies.answer(options.apology ?? APOLOGY).then(() => true, reportUnlessOver(options));
      if (isSent) return true;
    }
    const error = (failure instanceof Error && failure.message) || String(failure);
    const retry = { error, delay_seconds: 2 ** (claimed.attempt - 1) };
    return sb.turns.release(claimed.id, retry).then(
      () => true,
      (refusal) => !isPassing(refusal),
    );
  } finally {
    clearTimeout(timer);
    clearInterval(typing);
  }
}

export const reportUnlessOver = (options: TurnOptions) => (error: unknown) => {
  if (!isOver(error)) report(options, error);
  return false;
};
