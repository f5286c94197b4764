import type { Channel } from "@switchboard/channels/channel";
import type { AllowanceRow } from "@switchboard/core/access/allowances";
import type { ConversationFacts } from "@switchboard/core/conversations/facts";
import type { MessageRow } from "@switchboard/core/messages/messages";
import type { SenderRow } from "@switchboard/core/senders/senders";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Part } from "@switchboard/shared/contract/plan";
import type { ServiceError } from "@switchboard/shared/contract/service-error";

/** Everything that a rule may go by. Rules do no I/O. */
export interface Facts {
  now: number;
  conversation: ConversationFacts;
  sender: SenderRow;
  traits: Channel["traits"];
  /** `allowance` and `start` are absent once the send has been charged to them. */
  allowance?: AllowanceRow;
  start?: Start;
}

/** What the rules know of one message, on admission and before each of its calls. */
export interface Outgoing extends Pick<MessageRow, "author" | "answers_at" | "expires_at"> {
  /** When the rule is asked: as a send is admitted for now, as one is admitted for later, or just before a call. */
  moment: "admission" | "scheduling" | "call";
  /** The parts that have yet to go. */
  parts: Pick<Part, "anytime" | "marketing">[];
  /** Why the channel cannot show it. */
  unshowable?: ServiceError;
  /** How many messages of its command were accepted before it. */
  ahead?: number;
}

export interface Start {
  account: Id<"acct">;
  /** Whether this contact has spent budget within the last day already. */
  counted: boolean;
  warmsUp: boolean;
  limits: Record<Budget, number>;
  /** When each contact that a budget holds was started, oldest first. */
  spent: Record<Budget, number[]>;
}

export type Budget = "hour" | "day" | "plan";

/** About the conversation as a whole. */
export type Rule = (facts: Facts) => ServiceError | undefined;

export type MessageRule = (facts: Facts, message: Outgoing) => ServiceError | undefined;
