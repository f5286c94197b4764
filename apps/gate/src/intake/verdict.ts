import type { Command } from "@switchboard/shared/commands/command";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import type { MessageRow } from "@switchboard/shared/store/messages";
import type { Situation } from "./lookup.ts";

/** The messages that a command queues, and the first reason to leave one out. */
export interface Verdict {
  command: Command;
  situation?: Situation;
  messages: MessageRow[];
  refusal?: Refusal;
}

export type Accepted = Verdict & { situation: Situation; messages: [MessageRow, ...MessageRow[]] };

export const isAccepted = (verdict: Verdict): verdict is Accepted => verdict.messages.length > 0;
