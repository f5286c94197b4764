import type { Switchboard } from "../client.ts";
import { SwitchboardError } from "../errors.ts";
import type { Message, MessageReceivedEvent } from "../generated/types.ts";
import { isPassing } from "../retry.ts";
import { HandlerFailure, sendAnswer, sendAside, streamAnswer } from "./answer.ts";
import { isOver, readTranscript, splitTranscript } from "./transcript.ts";
import { report, type Turn, TurnEnded, type TurnHandler, type TurnOptions, textOf } from "./turn.ts";
import { watchControl } from "./watch.ts";

const APOLOGY = "Sorry, I can't answer right now. Please try again in a moment.";

export interface Agent {
  sb: Switchboard;
  handler: TurnHandler;
  options: TurnOptions;
}

interface Cue {
  event: MessageReceivedEvent;
  burst: Message[];
  /** The caller aborts it when the person writes again. It is aborted in any case when the turn is over. */
  ending: AbortController;
  timeoutMs: number;
}

const isUnwanted = (error: unknown) =>
  error instanceof SwitchboardError && (error.channelCode === "superseded" || error.channelCode === "human_in_control");

async function answer({ sb, handler }: Agent, turn: Turn): Promise<void> {
  // Not every sender can show typing.
  const typing = (state: "on" | "off") =>
    sb.conversations.typing(turn.conversation.id, { state }, { maxRetries: 0 }).catch(() => {});
  // Awaited before the answer, which it must not overtake.
  const shown = typing("on");
  const given = await (async () => handler(turn))().catch((cause) => {
    throw new HandlerFailure("The handler threw.", { cause });
  });
  await shown;
  if (given && typeof given === "object" && Symbol.asyncIterator in given) return streamAnswer(sb, turn, given);
  turn.signal.throwIfAborted();
  if (given === undefined || given === null) await typing("off");
  else await sendAnswer(sb, turn, given);
}

async function apologise({ sb, options }: Agent, turn: Turn, why: unknown): Promise<void> {
  // A refusal may mean that another replica has answered under the turn's key.
  if (isOver(await readTranscript(sb, turn.conversation.id), turn.id)) return;
  report(options, why instanceof HandlerFailure ? why.cause : why);
  await sendAnswer(sb, turn, options.apology ?? APOLOGY, "apology").catch((error) => {
    if (isPassing(error)) throw error;
    if (!isUnwanted(error)) report(options, error);
  });
}

async function prepare(sb: Switchboard, { event, burst, ending: { signal } }: Cue): Promise<Turn | undefined> {
  const { conversation } = event;
  const { id } = event.data.message;
  // The event tells who was in control when it was logged, which may be long ago.
  const [transcript, { control }] = await Promise.all([
    readTranscript(sb, conversation.id),
    sb.conversations.get(conversation.id),
  ]);
  if (control === "human" || isOver(transcript, id)) return undefined;
  const { messages, history } = splitTranscript(transcript, burst);
  const text = messages.map(textOf).filter(Boolean).join("\n");
  const target = { id, conversation: { ...conversation, control } };
  return { ...target, messages, history, text, signal, say: (what) => sendAside(sb, target, what, signal) };
}

/** Takes one turn to its end. It throws only if the service could not be reached, and may then be run again. */
export async function runTurn(agent: Agent, cue: Cue): Promise<void> {
  const { ending, timeoutMs } = cue;
  const { signal } = ending;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const overdue = new Promise<TurnEnded>((resolve) => {
    timer = setTimeout(() => resolve(new TurnEnded("timeout")), Math.min(timeoutMs, 2 ** 31 - 1));
  });
  try {
    const turn = await prepare(agent.sb, cue);
    if (!turn || signal.aborted) return;
    void watchControl(agent.sb, turn.conversation.id, ending);
    // An interrupted handler is waited for, so that turns do not overlap, but only until its time is up.
    const failure = await Promise.race([answer(agent, turn).catch((error: unknown) => error), overdue]);
    if (!failure || signal.aborted || isUnwanted(failure)) return;
    if (failure instanceof TurnEnded) ending.abort(failure);
    // The answer may have been accepted, so an apology could double it.
    if (isPassing(failure)) throw failure;
    await apologise(agent, turn, failure);
  } catch (error) {
    if (isPassing(error)) throw error;
    report(agent.options, error);
  } finally {
    clearTimeout(timer);
    ending.abort();
  }
}
