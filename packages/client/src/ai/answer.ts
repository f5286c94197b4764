import { stepCountIs, streamText, type TextStreamPart, type ToolSet } from "ai";
import type { Switchboard } from "../client.ts";
import type { Turn } from "../turns/turn.ts";
import { type ApprovalOptions, askApproval, runApprovedTools, type ToolCall } from "./approvals.ts";
import { type MessageOptions, toModelMessages } from "./messages.ts";

interface Streamed<Tools extends ToolSet> {
  fullStream: AsyncIterable<TextStreamPart<Tools>>;
}

export type AnswerOptions<Tools extends ToolSet> = Omit<
  Parameters<typeof streamText<Tools>>[0],
  "prompt" | "messages" | "abortSignal"
> &
  MessageOptions &
  ApprovalOptions;

const MAX_STEPS = 10;
const CUT_SHORT = ["length", "content-filter", "error"];

/** A model's text. Unlike `textStream`, it throws if the model fails or is cut short, so half an answer never passes for a whole. */
export async function* toText<Tools extends ToolSet>(
  { fullStream }: Streamed<Tools>,
  onApprovalRequest?: (call: ToolCall) => void,
): AsyncGenerator<string> {
  let [hasText, gap] = [false, ""];
  for await (const part of fullStream) {
    if (part.type === "error") throw part.error;
    if (part.type === "abort") throw new Error("The model was stopped.");
    if (part.type === "tool-approval-request") onApprovalRequest?.(part.toolCall);
    if (part.type === "finish-step" && hasText) gap = "\n\n";
    if (part.type === "text-delta" && part.text) {
      yield gap + part.text;
      [hasText, gap] = [true, ""];
    }
    if (part.type !== "finish") continue;
    if (CUT_SHORT.includes(part.finishReason))
      throw new Error(`The model's answer was cut short: ${part.finishReason}.`);
    return;
  }
  throw new Error("The model's answer broke off.");
}

/** A model's stream as a turn's answer. A tool that needs approval becomes a question with one-tap buttons. */
export async function* toAnswer<Tools extends ToolSet>(
  turn: Turn,
  result: Streamed<Tools>,
  options: ApprovalOptions = {},
): AsyncGenerator<string> {
  const calls: ToolCall[] = [];
  yield* toText(result, (call) => calls.push(call));
  for (const call of calls) await askApproval(turn, call, options);
}

/** Answers a turn with a model: runs what was approved, gives the model the chat, and streams what it writes. It takes `streamText`'s options. */
export async function* streamAnswer<Tools extends ToolSet>(
  sb: Switchboard,
  turn: Turn,
  { pictures, ask, labels, ...options }: AnswerOptions<Tools>,
): AsyncGenerator<string> {
  const hasActed = await runApprovedTools(sb, turn, options.tools ?? {}, options);
  try {
    const messages = await toModelMessages(sb, turn, { pictures });
    // An error is thrown from the stream, and the turn's `onError` reports it once.
    const result = streamText({
      stopWhen: stepCountIs(MAX_STEPS),
      onError() {},
      ...options,
      messages,
      abortSignal: turn.signal,
    });
    yield* toAnswer(turn, result, { ask, labels });
  } catch (error) {
    // The apology alone would have them ask for it again. `turn.say` would also send the text that broke off.
    if (hasActed && !turn.signal.aborted)
      await sb.messages.send(turn.conversation.id, {
        content: labels?.done ?? "That has been done.",
        turn: turn.claim,
        ends_turn: false,
      });
    throw error;
  }
}
