import type { Switchboard } from "../client.ts";
import type { MessageReceivedEvent } from "../generated/types.ts";
import { sleep } from "../retry.ts";
import { TurnEnded } from "./turn.ts";

const CONTROL_EVERY_MS = 2000;
const WAIT_SECONDS = 30;
const RETRY_MS = 1000;

/** Asks until `look` gives true or the signal fires. A failure only delays the news, since the gate has the last word. */
async function until(signal: AbortSignal, look: () => Promise<boolean>): Promise<boolean> {
  while (!signal.aborted) {
    if (await look().catch(() => sleep(RETRY_MS, signal).catch(() => {}))) return true;
  }
  return false;
}

/** Ends the turn when the person writes again. A held turn is not told by webhook, so it waits on the log. */
export async function watchMessages(sb: Switchboard, event: MessageReceivedEvent, turn: AbortController) {
  const { signal } = turn;
  const query = { conversation: event.conversation.id, after: event.id, wait: WAIT_SECONDS, limit: 1 };
  const hasWritten = async () =>
    (await sb.events.list({ ...query, type: ["message.received"] }, { signal })).data.length > 0;
  if (await until(signal, hasWritten)) turn.abort(new TurnEnded("superseded"));
}

/** Ends the turn when staff take over, which no event tells. */
export async function watchControl(sb: Switchboard, conversation: string, turn: AbortController) {
  const { signal } = turn;
  const isTaken = async () => {
    await sleep(CONTROL_EVERY_MS, signal);
    return (await sb.conversations.get(conversation, { signal })).control === "human";
  };
  if (await until(signal, isTaken)) turn.abort(new TurnEnded("human_in_control"));
}
