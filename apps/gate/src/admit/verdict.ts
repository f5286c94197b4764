import type { Command } from "@switchboard/core/commands/command";
import type { MessageRow } from "@switchboard/core/messages/messages";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import type { SendContext } from "../context/lookup.ts";

/** The messages that a command queues, and the first reason to leave one out. */
export interface Verdict {
  command: Command;
  context?: SendContext;
  messages: MessageRow[];
  refusal?: Refusal;
}

export type Accepted = Verdict & { context: SendContext; messages: [MessageRow, ...MessageRow[]] };

export const isAccepted = (verdict: Verdict): verdict is Accepted => verdict.messages.length > 0;
