import { randomInt } from "node:crypto";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Invite } from "@switchboard/shared/contract/invites";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import type { Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import { digest } from "@switchboard/shared/runtime/secrets";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type * as v from "valibot";

export interface InviteRow extends Scope {
  id: Id<"inv">;
  sender_id: Id<"snd">;
  code_hash: string;
  external_id: string;
  /** Set once it is used. */
  opening: string | null;
  created_at: Date;
  expires_at: Date;
}

/** Digits, since no keyboard corrects or capitalises them. 24 of them are almost 80 bits. */
export function newInviteCode(): string {
  const groups = Array.from({ length: 4 }, () => String(randomInt(1_000_000)).padStart(6, "0"));
  return `invite-${groups.join("-")}`;
}

export const inviteHash = (code: string) => digest(code.replace(/\D/g, ""));

export async function insertInvite(
  sql: Queryable,
  scope: Scope,
  invite: v.InferOutput<typeof Invite>,
  code: string,
): Promise<void> {
  await sql`
    insert into invites (id, app_id, livemode, sender_id, code_hash, external_id, created_at, expires_at)
    values (${invite.id}, ${scope.app_id}, ${scope.livemode}, ${invite.sender}, ${inviteHash(code)},
      ${invite.external_id}, ${invite.created_at}, ${invite.expires_at})`;
}

/** Marks an invite as used, and gives the contact its `external_id`. */
export async function spendInvite(sql: Queryable, invite: InviteRow, contact: Id<"ct">): Promise<void> {
  await sql.batch([
    sql`update invites set contact_id = ${contact}, opening = ${invite.opening} where id = ${invite.id}`,
    sql`update contacts set external_id = ${invite.external_id} where id = ${contact}`,
  ]);
}

export async function deleteUnopenedInvites(sql: Queryable): Promise<void> {
  await sql`delete from invites where opening is null`;
}

/** Stands for a stranger in `turned_away`, which keeps no address. */
export const strangerKey = (sender: Id<"snd">, address: string) => digest(`${sender}/${address}`);

/** Notes that a sender turned these people away, and gives the `strangerKey` of those for whom it is the first time. */
export async function turnAway({ sql, now }: Transaction, people: { sender_id: Id<"snd">; person: string }[]) {
  const added = await sql<{ person: string }[]>`
    insert into turned_away (sender_id, person, created_at)
    select p.*, ${iso(now)}::timestamptz from json_to_recordset(${rows(sql, people)}) p(sender_id text, person text)
    on conflict do nothing returning person`;
  return new Set(added.map(({ person }) => person));
}
