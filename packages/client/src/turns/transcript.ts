import type { Switchboard } from "../client.ts";
import type { Message } from "../generated/types.ts";
import { sleep } from "../retry.ts";

// A replica remembers nothing: what is answered is read from the conversation, where each answer names its turn.

/** Keys of `metadata`. Each holds a turn's id. */
export const ANSWERS = "answers_turn";
export const ASIDE = "during_turn";

const PAGE = 100;
const SETTLE_PAUSES_MS = [50, 100, 200, 400, 800, 1600];

const isInbound = (message: Message) => message.direction === "in";
const hasLeft = ({ status }: Message) => status === "sent" || status === "delivered" || status === "read";
const isAnswer = (message: Message) =>
  hasLeft(message) &&
  !message.metadata?.[ASIDE] &&
  !message.send_at &&
  message.author !== "system" &&
  message.content.type !== "reaction";

/** The newest messages of a conversation, oldest first. */
export async function readTranscript(sb: Switchboard, conversation: string, signal?: AbortSignal): Promise<Message[]> {
  const read = async () => (await sb.messages.list(conversation, { limit: PAGE }, { signal })).data.reverse();
  let messages = await read();
  // An answer that is still queued may yet leave or be superseded, and which it is decides what the next turn holds.
  for (const pause of SETTLE_PAUSES_MS) {
    if (!messages.some(({ status, metadata, send_at }) => status === "queued" && metadata?.[ANSWERS] && !send_at))
      break;
    await sleep(pause, signal);
    messages = await read();
  }
  return messages;
}

/** Whether this turn has been answered already, or a later one has taken its place. */
export const isOver = (transcript: Message[], turn: string) =>
  transcript.findLast(isInbound)?.id !== turn || transcript.some(({ metadata }) => metadata?.[ANSWERS] === turn);

/** Parts the messages that await an answer from the rest. Those of `burst` always do. */
export function splitTranscript(transcript: Message[], burst: Message[]) {
  const answer = transcript.findLast(isAnswer);
  // What came while an answer was on its way is not answered by it.
  const lastAnswered = answer?.metadata?.[ANSWERS] ?? answer?.id;
  const since = transcript.slice(transcript.findIndex(({ id }) => id === lastAnswered) + 1).filter(isInbound);
  const inBurst = new Set(burst.map(({ id }) => id));
  const messages = [...since.filter(({ id }) => !inBurst.has(id)), ...burst];
  const inTurn = new Set(messages.map(({ id }) => id));
  return { messages, history: transcript.filter((it) => (isInbound(it) ? !inTurn.has(it.id) : hasLeft(it))) };
}
