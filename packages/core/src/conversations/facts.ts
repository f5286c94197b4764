import type { Id } from "@switchboard/shared/contract/ids";
import type { Control } from "@switchboard/shared/contract/resources";
import { withDates } from "@switchboard/shared/postgres/functions";
import type { Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import type { AppRow } from "../access/apps.ts";
import type { ContactRow } from "../people/contacts.ts";
import { idsOf } from "../retention/hooks.ts";
import type { SenderRow } from "../senders/senders.ts";
import type { ConversationIdentity } from "./conversations.ts";

/** A conversation with what the rules need to know about the way to its contact. */
export interface ConversationFacts extends ConversationIdentity {
  /** On a shared sender, whether the contact is joined to this app now. */
  joined: boolean;
  /** An app that nobody claimed is `expired` once it has no working key. */
  app_status: AppRow["status"] | "expired";
  has_written: boolean;
  last_inbound_at?: Date | null;
  opted_in: boolean;
  opted_out_at?: Date | null;
  marketing_opted_out_at?: Date | null;
  control?: Control | null;
  thread?: string | null;
  window_until?: Date | null;
  /** In test mode. */
  allowance_id?: Id<"alw"> | null;
  /** Absent for one that is not stored yet. */
  version?: string;
}

/** What an error about this conversation names. */
export const about = (conversation: Pick<ConversationFacts, "id" | "sender_id">) => ({
  conversation: conversation.id,
  sender: conversation.sender_id,
});

/** A send's conversation, or the contact that it names by way of a sender. */
export type Wanted = { conversation_id: Id<"conv"> } | Addressee;

interface Addressee extends Scope {
  sender_id: Id<"snd">;
  channel?: SenderRow["channel"];
  contact_id?: Id<"ct">;
  /** Every way in which the channel may spell its address. */
  names?: string[];
}

/** As far as they exist. The contact is given only if there is no conversation. */
export interface Destination {
  conversation: ConversationFacts | null;
  contact: Pick<ContactRow, "id" | "recipient" | "kind" | "display_name" | "alias"> | null;
}

/** Where each send would go, in order, and the senders. It locks nothing: see `holdDestinations`. */
export async function readDestinations(tx: Transaction, wanted: Wanted[]) {
  type Read = { found: Destination[]; senders: SenderRow[] };
  const { found, senders } = await tx.read<Read>("read_destinations", wanted, iso(tx.now));
  for (const { conversation } of found) withDates(conversation);
  return { found, senders: indexBy(senders.map(withDates), ({ id }) => id) };
}

/** Keeps people from being erased under a message that is about to be stored. If one is gone, the transaction fails as contention. */
export function holdDestinations(tx: Transaction, conversations: Id<"conv">[], contacts: Id<"ct">[]): void {
  if (conversations.length + contacts.length > 0)
    tx.write("hold_destinations", [...new Set(conversations)], [...new Set(contacts)]);
}

/** Which of these have changed since they were read, as seen after all that the transaction has locked so far. */
export function findChanged(tx: Transaction, conversations: ConversationFacts[]) {
  const versions = conversations.map(({ version }) => version ?? "");
  return tx.write<Id<"conv">[]>("find_changed", idsOf(conversations), versions, iso(tx.now));
}
