import type { InboundMessage } from "@switchboard/channels/inbound";
import { digest } from "@switchboard/shared/runtime/secrets";
import { type InviteRow, inviteHash } from "@switchboard/shared/store/invites";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import { notices, readInviteCode } from "../join.ts";
import type { Arrival } from "./arrival.ts";
import type { Party } from "./parties.ts";

const openingOf = ({ person, channelMessageId }: InboundMessage) => digest(`${person.recipient}/${channelMessageId}`);

/** Gives each arrival that opens an invite its `invite`. Any other that holds a code is shut out, so no app reads one. */
export async function openInvites({ sql, now }: Transaction, arrivals: Arrival[]): Promise<void> {
  const tries = arrivals.flatMap((arrival) => {
    const message = arrival.inbound;
    if (message.kind !== "message") return [];
    const code = readInviteCode(message);
    return code ? { arrival, message, hash: inviteHash(code) } : [];
  });
  if (tries.length === 0) return;
  const found = await sql<InviteRow[]>`
    select * from invites i where code_hash = any(${tries.map(({ hash }) => hash)}::text[])
      and (select status from apps where id = i.app_id) = 'active'
    order by id for update`;
  const invites = indexBy(found, ({ sender_id, code_hash }) => `${sender_id}/${code_hash}`);

  for (const { arrival, message, hash } of tries) {
    const invite = invites.get(`${arrival.lease.sender_id}/${hash}`);
    if (message.editOf || invite?.opening === openingOf(message)) shutOut(arrival);
    else if (!invite) shutOut(arrival, notices.unknownInvite);
    else if (invite.opening) shutOut(arrival, notices.usedInvite);
    else if (invite.expires_at.getTime() <= now) shutOut(arrival, notices.expiredInvite);
    else arrival.invite = Object.assign(invite, { opening: openingOf(message) });
  }
}

function shutOut(arrival: Arrival, notice?: string): void {
  Object.assign(arrival, { scope: undefined, shutOut: true, notice });
}

/** Spends the opened invites on their contacts. */
export async function bindInvites({ sql }: Transaction, parties: Map<Arrival, Party>): Promise<void> {
  for (const [{ invite }, { contact, conversation }] of parties) {
    if (!invite) continue;
    contact.external_id = invite.external_id;
    await sql.batch([
      sql`update invites set contact_id = ${contact.id}, opening = ${invite.opening} where id = ${invite.id}`,
      sql`update contacts set external_id = ${invite.external_id} where id = ${contact.id}`,
      sql`update conversations set admitted = true where id = ${conversation.id}`,
    ]);
  }
}
