import type { Turn } from "@switchboard/shared/contract/turns";
import { giveBack } from "../turns/routes.ts";
import { fromRoute } from "./routes.ts";
import { DEFAULT_WAIT_SECONDS, type Tool } from "./tool.ts";

export const TURN_LOOP = "call next_turn, answer what it gives with answer_turn, and repeat.";

const claim = fromRoute("claimTurns");
const answer = fromRoute("answerTurn");

/** The same in both modes, so that a loop which was built in the sandbox runs live unchanged. */
export const TURN_TOOLS: Tool[] = [
  {
    ...claim,
    name: "next_turn",
    effect: "takes",
    title: "Wait for someone to answer",
    description:
      "Gives the next turn: all that one person has written since they were last answered (`text`), with the chat " +
      `before it (\`history\`). Waits ${DEFAULT_WAIT_SECONDS} s by default; empty \`data\` means call again. End each ` +
      "turn with answer_turn before its `expires_at`, or it is handed out again.",
    async run(exchange, args) {
      const claimed = (await claim.run(exchange, { wait: DEFAULT_WAIT_SECONDS, ...args })) as { data: Turn[] };
      if (!(await exchange.isAbandoned())) return claimed;
      await giveBack(exchange.services.runtime, exchange.caller.scope, claimed.data);
      return { data: [] };
    },
  },
  {
    ...answer,
    name: "answer_turn",
    title: "Answer a turn",
    description:
      "Sends `reply` and ends the turn; without `reply` it ends in silence. Repeating it sends nothing more. If it is " +
      "refused as superseded, the person wrote again: call next_turn, which has all their messages.",
    // The model has read the rest already, and would pay for it twice.
    output: { properties: { id: { type: "string" }, status: { type: "string" }, answer: { type: "array" } } },
    async run(exchange, args) {
      const { id, status, answer: messages } = (await answer.run(exchange, args)) as Turn;
      return { id, status, answer: messages };
    },
  },
];
