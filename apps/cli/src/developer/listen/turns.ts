import {
  ConnectionError,
  type MessageReceivedEvent,
  type Switchboard,
  SwitchboardError,
  type TurnObject,
} from "@switchboard/client";
import { readReply } from "@switchboard/dispatcher/reply";
import { SECOND } from "@switchboard/shared/contract/limits";
import { pause } from "@switchboard/shared/util/async";
import { describeRefusal, quote, timeOfDay } from "../describe.ts";
import type { Session } from "../run.ts";
import { attemptOnce, type Handler } from "./forward.ts";

const RETRY_SECONDS = 2;

/** Claims turns and posts each as an endpoint with `ack_timeout_seconds` and `merge_window_ms` would get it. */
export async function carryTurns(client: Switchboard, handler: Handler, session: Session): Promise<void> {
  const { terminal, signal } = session;
  while (!signal.aborted) {
    try {
      const { data } = await client.turns.claim({ wait: 30, limit: 20, history: 100 }, { signal });
      for (const turn of data) void carry(client, handler, turn, session).catch((error) => tell(error, turn, session));
    } catch (error) {
      if (!(error instanceof ConnectionError || (error instanceof SwitchboardError && error.retryAfter))) throw error;
      terminal.note(`${error.message} Claiming again in ${RETRY_SECONDS} s.`);
      await pause(RETRY_SECONDS * SECOND, signal);
    }
  }
}

async function carry(client: Switchboard, handler: Handler, turn: TurnObject, session: Session): Promise<void> {
  session.terminal.print({ type: "turn", turn }, `${timeOfDay()} ${turn.id}  turn: ${quote(turn.text.slice(0, 200))}`);
  const answer = await attemptOnce(handler, await eventOf(client, turn), turn.attempt, session).catch(() => undefined);
  if (!answer?.accepted) return void (await client.turns.release(turn.id, { delay_seconds: RETRY_SECONDS }));
  // The handler ends the turn itself.
  if (answer.status === 202) return;
  const { sends = [], invalid = undefined } = answer.status === 200 ? readReply(answer.accepted, () => true) : {};
  if (invalid) return void (await client.turns.release(turn.id, { error: invalid.message }));
  const { content: _content, turn: _turn, ends_turn: _ends, ...options } = sends.at(-1) ?? {};
  await client.turns.answer(turn.id, { ...options, reply: sends.map(({ content }) => content) });
}

async function eventOf(client: Switchboard, turn: TurnObject): Promise<MessageReceivedEvent> {
  const { data } = await client.events.list({
    conversation: turn.conversation.id,
    type: ["message.received"],
    from: "end",
  });
  const events = data as MessageReceivedEvent[];
  const burst = turn.messages.map(({ text: _, ...message }) => message);
  const event = events.find(({ data }) => data.message.id === burst.at(-1)?.id) ?? events.at(-1);
  if (!event) throw new Error("The turn's messages are no longer in the log.");
  return { ...event, data: { message: burst.at(-1) ?? event.data.message, burst, turn: turn.id } };
}

function tell(error: unknown, { id }: TurnObject, { terminal, signal }: Session): void {
  if (signal.aborted) return;
  if (!(error instanceof SwitchboardError)) {
    terminal.note(`${id}: ${(error as Error).message}`);
    return;
  }
  const line = `${timeOfDay()} ${id}   reply refused: ${describeRefusal(error.body)} ${error.hint}`;
  terminal.print({ type: "reply_refused", turn: id, error: error.body }, line);
}
