import type { Channel } from "@switchboard/channels/channel";
import type { Id } from "@switchboard/shared/contract/ids";
import type { ServiceError } from "@switchboard/shared/contract/service-error";
import type { AllowanceRow } from "@switchboard/shared/store/allowances";
import type { SenderRow } from "@switchboard/shared/store/senders";
import type { Route } from "../route.ts";

/** Everything that a rule may go by. Rules do no I/O. */
export interface Facts {
  now: number;
  route: Route;
  sender: SenderRow;
  traits: Channel["traits"];
  /** Whether the app is suspended or deleted. */
  appHalted?: boolean;
  allowance?: AllowanceRow;
  /** Set if the send starts a conversation. */
  start?: Start;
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

export type Rule = (facts: Facts) => ServiceError | undefined;
