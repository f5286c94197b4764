import { removeTurns } from "@switchboard/core/turns/upkeep";
import { DAY, DEVICE_COLLECTION_MS } from "@switchboard/shared/contract/limits";
import { iso } from "@switchboard/shared/runtime/clock";
import { BATCH, drain, type Pass, walk } from "./pass.ts";

/** Abandoned ids are rows of this table too. */
export function removeMessages(pass: Pass): Promise<void> {
  return walk(pass, { table: "messages", key: "id", below: `msg_${pass.horizon}` }, (ids) =>
    pass.batch(
      // A reply's first message is what keeps its event from being answered twice.
      ({ sql }) => sql`
        delete from messages where id = any(array(
          select id from messages m
          where id = any(${ids}::text[]) and status <> 'queued'
            and (send_at is null or status = 'unsent' or send_at < ${iso(pass.cutoff)}) and (reply_key is null or (
            select true from events e
            where e.app_id = m.app_id and e.livemode = m.livemode and e.id = split_part(m.reply_key, '/', 1)) is null)
          for update skip locked))`,
    ),
  );
}

export function removeOldTurns(pass: Pass): Promise<void> {
  return walk(pass, { table: "turns", key: "id", below: `turn_${pass.horizon}` }, (ids) =>
    pass.batch((tx) => removeTurns(tx, ids)),
  );
}

export async function removeIdempotencyRecords(pass: Pass): Promise<void> {
  await drain(pass, async ({ sql, now }) => {
    const removed = await sql`
      delete from idempotency_records where ctid = any(array(
        select ctid from idempotency_records where expires_at <= ${iso(now)}
        order by expires_at limit ${BATCH} for update skip locked))`;
    return removed.count;
  });
}

export async function removeDeviceAuthorizations(pass: Pass): Promise<void> {
  await drain(pass, async ({ sql, now }) => {
    const removed = await sql`
      delete from device_authorizations where ctid = any(array(
        select ctid from device_authorizations where expires_at <= ${iso(now - DEVICE_COLLECTION_MS)}
        order by expires_at limit ${BATCH} for update skip locked))`;
    return removed.count;
  });
}

/** For a week more, a late opener is told that it expired, and a vendor's repeat is known for one. */
export async function removeInvites(pass: Pass): Promise<void> {
  await drain(pass, async ({ sql, now }) => {
    const removed = await sql`
      delete from invites where id = any(array(
        select id from invites where expires_at <= ${iso(now - 7 * DAY)}
        order by expires_at limit ${BATCH} for update skip locked))`;
    return removed.count;
  });
}

/** A receipt is of use while its message may still move on, and a stored webhook while its sender may come back. */
export async function removeChannelRecords(pass: Pass): Promise<void> {
  for (const table of ["receipts", "pushed_updates", "turned_away"]) {
    await drain(pass, async ({ sql }) => {
      const removed = await sql`
        delete from ${sql(table)} where ctid = any(array(
          select ctid from ${sql(table)} where created_at < ${iso(pass.cutoff)} limit ${BATCH} for update skip locked))`;
      return removed.count;
    });
  }
}

export function removeStarts(pass: Pass): Promise<void> {
  // A start is no older than its conversation.
  return walk(pass, { table: "starts", key: "conversation_id", below: `conv_${pass.horizon}` }, (ids) =>
    pass.batch(
      ({ sql }) => sql`
        delete from starts where conversation_id = any(array(
          select conversation_id from starts
          where conversation_id = any(${ids}::text[]) and created_at < ${iso(pass.cutoff)} for update skip locked))`,
    ),
  );
}

/** Past the horizon an id is a valid cursor by its age alone. */
export function forgetRemovedIds(pass: Pass): Promise<void> {
  return walk(pass, { table: "removed_ids", key: "id" }, (ids) =>
    pass.batch(
      ({ sql }) => sql`
        delete from removed_ids r where id = any(${ids}::text[])
          and (split_part(id, '_', 2) < ${pass.horizon} or (select status from apps where id = r.app_id) is null)`,
    ),
  );
}
