import type { InboundMessage } from "@switchboard/channels/inbound";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import { digest } from "@switchboard/shared/runtime/secrets";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy, uniqueBy } from "@switchboard/shared/util/collections";
import { markAdmitted } from "../conversations/conversations.ts";
import { type InviteRow, inviteHash, spendInvite, strangerKey, turnAway } from "../people/invites.ts";
import { type Arrival, isInGroup, isNewMessage, type Routed } from "./arrival.ts";
import type { ResolvedChat } from "./chats.ts";
import { notices, readInviteCode } from "./join.ts";
import { reconcileAliases } from "./reconcile.ts";

/** These make no contact and no event, and a block must be honoured whoever it is from. */
const ALWAYS_HEARD = ["blocked", "unblocked", "renamed", "marketing"];

const keyOf = ({ lease, inbound }: Arrival) => `${lease.sender_id}/${(inbound.author ?? inbound.person).recipient}`;

/** For arrivals on senders that are by invitation: takes those of people who are not admitted away from the app. */
export async function guardAccess(tx: Transaction, arrivals: Routed[]): Promise<void> {
  if (arrivals.length === 0) return;
  await reconcileAliases(tx, arrivals);
  const admitted = await findAdmitted(tx.sql, arrivals);
  const strangers: Arrival[] = [];
  for (const arrival of arrivals) {
    if (arrival.invite) admitted.add(keyOf(arrival));
    if (admitted.has(keyOf(arrival)) || ALWAYS_HEARD.includes(arrival.inbound.kind)) continue;
    // A group is not told, since those who are invited would read it too.
    if (!isInGroup(arrival)) strangers.push(arrival);
    else if (arrival.inbound.author) arrival.unheard = "not_invited";
  }
  for (const stranger of strangers) stranger.scope = undefined;
  const speaking = strangers.filter(({ inbound }) => isNewMessage(inbound) || inbound.kind === "tap");
  await tellOnce(tx, uniqueBy(speaking, keyOf));
}

async function findAdmitted(sql: Queryable, arrivals: Routed[]): Promise<Set<string>> {
  const people = uniqueBy(arrivals, keyOf).map(({ lease, inbound }) => ({
    sender_id: lease.sender_id,
    recipient: (inbound.author ?? inbound.person).recipient,
  }));
  const found = await sql<{ key: string }[]>`
    select p.sender_id || '/' || p.recipient as key
    from json_to_recordset(${rows(sql, people)}) p(sender_id text, recipient text)
    join contacts t using (recipient)
    cross join conversation_with(t.id, p.sender_id, '') c
    where c.admitted`;
  return new Set(found.map(({ key }) => key));
}

async function tellOnce(tx: Transaction, strangers: Arrival[]): Promise<void> {
  if (strangers.length === 0) return;
  const personOf = ({ lease, inbound }: Arrival) => strangerKey(lease.sender_id, inbound.person.recipient);
  const untold = await turnAway(
    tx,
    strangers.map((it) => ({ sender_id: it.lease.sender_id, person: personOf(it) })),
  );
  for (const stranger of strangers) if (untold.has(personOf(stranger))) stranger.notice = notices.invitedOnly;
}

const openingOf = ({ person, channelMessageId }: InboundMessage) => digest(`${person.recipient}/${channelMessageId}`);

export const holdsInviteCode = ({ inbound }: Arrival) => inbound.kind === "message" && Boolean(readInviteCode(inbound));

/** Gives each arrival that opens an invite its `invite`. Any other that holds a code is shut out, so no app reads one. */
export async function openInvites({ sql, now }: Transaction, arrivals: Arrival[]): Promise<void> {
  const tries = arrivals.flatMap((arrival) => {
    const message = arrival.inbound;
    if (message.kind !== "message" || isInGroup(arrival)) return [];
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
export async function bindInvites({ sql }: Transaction, chats: Map<Arrival, ResolvedChat>): Promise<void> {
  for (const [{ invite }, { contact, conversation }] of chats) {
    if (!invite) continue;
    contact.external_id = invite.external_id;
    await Promise.all([
      spendInvite(sql, invite, contact.id),
      markAdmitted(sql, conversation.parent_id ?? conversation.id),
    ]);
  }
}
