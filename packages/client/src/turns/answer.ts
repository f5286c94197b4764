import type { Switchboard } from "../client.ts";
import type { Message, SendMessageBody } from "../generated/types.ts";
import { type Sendable, toSend } from "../send.ts";
import { ANSWERS, ASIDE } from "./transcript.ts";
import type { Turn } from "./turn.ts";

type Target = Pick<Turn, "id" | "conversation">;

/** What the handler threw, kept apart from our own failures to reach the service. */
export class HandlerFailure extends Error {}

function bodyOf(turn: Target, what: Sendable, tag: string): SendMessageBody {
  const send: SendMessageBody = toSend(what);
  return { fallback: "auto", if_latest: turn.id, ...send, metadata: { ...send.metadata, [tag]: turn.id } };
}

export const sendAside = (sb: Switchboard, turn: Target, what: Sendable, signal: AbortSignal): Promise<Message> =>
  sb.messages.send(turn.conversation.id, bodyOf(turn, what, ASIDE), { signal });

/** The key is the turn's, so of all the replicas that run it only one can answer. */
export const sendAnswer = (sb: Switchboard, turn: Target, what: Sendable, kind: "answer" | "apology" = "answer") =>
  sb.messages.send(turn.conversation.id, bodyOf(turn, what, ANSWERS), { idempotencyKey: `${kind}:${turn.id}` });

/** Streams an answer, and whatever happens leaves its source closed. */
export async function streamAnswer(sb: Switchboard, turn: Turn, source: AsyncIterable<string>): Promise<void> {
  const { id, conversation, signal } = turn;
  const iterator = source[Symbol.asyncIterator]();
  let failure: HandlerFailure | undefined;
  async function next() {
    try {
      return await iterator.next();
    } catch (cause) {
      failure = new HandlerFailure("The answer broke off.", { cause });
      throw failure;
    }
  }
  try {
    signal.throwIfAborted();
    // The request begins with the first piece, or a model that thinks for long would look like a stalled body.
    const first = await next();
    async function* pieces() {
      for (let piece = first; !piece.done; piece = await next()) yield piece.value;
    }
    const send = { format: "markdown", if_latest: id, metadata: { [ANSWERS]: id } } as const;
    await sb.messages.stream(conversation.id, pieces(), { ...send, signal, idempotencyKey: `answer:${id}` });
  } catch (error) {
    throw failure ?? error;
  } finally {
    await iterator.return?.().catch(() => {});
  }
}
