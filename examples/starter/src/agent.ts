import type { Switchboard, TurnHandler } from "@switchboard/client";
import { streamAnswer } from "@switchboard/client/ai";
import type { LanguageModel } from "ai";

const system = "You are a helpful assistant in a chat app. Keep your answers short. You may use markdown.";

/** A turn is all that one person has written since they were last answered. What the handler returns is the answer. */
export function createAgent(sb: Switchboard, model?: LanguageModel): TurnHandler {
  return (turn) => (model ? streamAnswer(sb, turn, { model, system }) : `You said: ${turn.text}`);
}
