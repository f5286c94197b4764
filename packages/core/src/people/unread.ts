import type { Id } from "@switchboard/shared/contract/ids";
import { type Queryable, rows } from "@switchboard/shared/store/database";

/** Gives a vendor's stored webhook without the person at these addresses, or nothing if it held only them. */
export type ForgetPerson = (payload: string, addresses: string[]) => string | undefined;

interface Person {
  app_id: Id<"app">;
  senders: Id<"snd">[];
  addresses: string[];
}

/** Takes a person out of what vendors have sent and no poller has stored, which would make them a contact again. */
export async function forgetUnread(sql: Queryable, person: Person, forget: ForgetPerson): Promise<void> {
  const { app_id, senders, addresses } = person;
  // Vendors write a phone number with or without its plus sign.
  const spellings = addresses.map((address) => address.replace(/^\+/, "").replace(/[^\p{L}\p{N}]/gu, "\\$&"));
  const mention = `(^|[^[:alnum:]])(${spellings.join("|")})($|[^[:alnum:]])`;

  const stored = await sql<{ sender_id: Id<"snd">; position: string; payload: string }[]>`
    select sender_id, position, payload from pushed_updates
    where sender_id = any(${senders}::text[]) and payload ~* ${mention}`;
  const changes = stored.flatMap((row) => {
    const payload = forget(row.payload, addresses);
    return payload === row.payload ? [] : { ...row, payload };
  });
  if (changes.length > 0) {
    // A poller may have these in hand. Under a new token it cannot commit them, and reads them again.
    await sql`
      update feeds set token = gen_random_uuid() where sender_id = any(array(
        select sender_id from feeds where sender_id = any(${changes.map(({ sender_id }) => sender_id)}::text[])
          and token is not null order by sender_id for no key update))`;
    await sql`
      with changes as (
        select * from json_to_recordset(${rows(sql, changes)}) c(sender_id text, position bigint, payload text)),
      emptied as (
        delete from pushed_updates p using changes c
        where p.sender_id = c.sender_id and p.position = c.position and c.payload is null)
      update pushed_updates p set payload = c.payload from changes c
      where p.sender_id = c.sender_id and p.position = c.position and c.payload is not null`;
  }
  // What could not be read has no recipient, only the vendor's text.
  await sql`
    delete from set_aside where sender_id = any(${senders}::text[]) and (app_id is null or app_id = ${app_id})
      and (recipient = any(${addresses}::text[]) or recipient is null and conversation_id is null and item ~* ${mention})`;
}
