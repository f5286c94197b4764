import type { Id } from "@switchboard/shared/contract/ids";
import { DAY } from "@switchboard/shared/contract/limits";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { inScope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Mentioned } from "../lanes/set-aside.ts";
import { rememberRemoved } from "../paging/pages.ts";
import type { Subject } from "../retention/hooks.ts";
import { deleteAll, deleteOld } from "../retention/pass.ts";
import type { ContactRow } from "./contacts.ts";
import { strangerKey } from "./invites.ts";

export const people: Subject = {
  tables: ["contacts", "contact_addresses", "participants", "merged_ids", "invites", "memberships", "turned_away"],
  async retain(pass) {
    // For a week after it expires, a late opener is told so, and a vendor's repeat of the opening is recognised.
    await deleteOld(pass, "invites", ({ sql, now }) => sql`expires_at <= ${iso(now - 7 * DAY)} order by expires_at`);
    await deleteOld(pass, "turned_away", ({ sql }) => sql`created_at < ${iso(pass.cutoff)}`);
  },
  async removeConversations(pass, conversations) {
    const removed = await pass.batch(
      ({ sql }) => sql`
        delete from memberships where recipient = any(${conversations.map(({ recipient }) => recipient)}::text[])
          and app_id = ${conversations[0]?.app_id ?? ""}`,
    );
    return removed !== undefined;
  },
  removeApp: async (pass, app) =>
    (await deleteAll(pass, "invites", "app_id", [app])) && deleteAll(pass, "contacts", "app_id", [app]),
};

export async function addressesOf(sql: Queryable, { id, recipient, alias }: ContactRow): Promise<string[]> {
  const others = await sql<{ address: string }[]>`select address from contact_addresses where contact_id = ${id}`;
  return [...new Set([recipient, alias ?? recipient, ...others.map(({ address }) => address)])];
}

/** The senders on which what this person writes goes to this app: its own, or the shared ones where they joined it. */
export async function sendersOf(
  sql: Queryable,
  { app_id, livemode, channel, recipient }: ContactRow,
): Promise<Id<"snd">[]> {
  const theirs = livemode
    ? sql`app_id = ${app_id}`
    : sql`id in (select sender_id from memberships where recipient = ${recipient} and app_id = ${app_id})`;
  const found = await sql<{ id: Id<"snd"> }[]>`select id from senders where channel = ${channel} and ${theirs}`;
  return found.map(({ id }) => id);
}

/** Deletes a contact, with their invites, their join, and the marks of having been turned away. */
export async function deleteContactRow(sql: Queryable, contact: ContactRow, { senders, addresses }: Mentioned) {
  const { id, app_id, livemode, recipient, external_id } = contact;
  await sql`
    delete from invites
    where contact_id = ${id} or (${inScope(sql, contact)} and external_id = ${external_id ?? null} and contact_id is null)`;
  if (!livemode) await sql`delete from memberships where recipient = ${recipient} and app_id = ${app_id}`;
  const strangers = senders.flatMap((sender) => addresses.map((address) => strangerKey(sender, address)));
  await sql`delete from turned_away where sender_id = any(${senders}::text[]) and person = any(${strangers}::text[])`;
  await sql`delete from contacts where id = ${id}`;
  await rememberRemoved(sql, contact, [id]);
}
