import type { Inbound, InboundMessage } from "@switchboard/channels/inbound";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Scope } from "@switchboard/shared/postgres/scope";
import type { UnheardReason } from "../conversations/conversations.ts";
import type { InviteRow } from "../people/invites.ts";
import type { FeedLease } from "../senders/feeds.ts";

/** One thing that a channel reported, on its way to being stored. */
export interface Arrival {
  lease: FeedLease;
  inbound: Inbound;
  receivedAt: number;
  /** Whose it is. Nobody's, if a person on a sandbox sender has joined no app. */
  scope?: Scope;
  /** Set for a message that is addressed to the service, and so reaches no app as a message. */
  notice?: string;
  /** Whether it moved its person to the app of `scope`. */
  joins?: boolean;
  /** The invite that it opens. Such a message reaches no app as a message either. */
  invite?: InviteRow;
  /** It holds an invite's code and opens nothing, so it is no app's. */
  shutOut?: boolean;
  /** In a group: whether it is for the bot, and whether it is kept only as context. */
  addressed?: boolean;
  quiet?: true;
  /** In a group: who wrote the message that it takes back, which not every channel says. */
  unsentWriter?: Id<"ct">;
  /** In a group: why it does not reach the agent. */
  unheard?: UnheardReason;
}

export type Routed = Arrival & { scope: Scope };

export const isNewMessage = (inbound: Inbound): inbound is InboundMessage =>
  inbound.kind === "message" && !inbound.editOf;

export const isInGroup = ({ inbound }: Arrival) => inbound.person.isGroup === true;

/** The channel's id of the message that a person quotes or reacts to. */
export const referenceOf = (inbound: Inbound) =>
  inbound.kind === "reaction" ? inbound.to : inbound.kind === "message" ? inbound.replyTo : undefined;
