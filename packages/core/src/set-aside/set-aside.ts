import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { enqueue } from "@switchboard/shared/lanes/enqueue";
import type { Lane, LaneKind } from "@switchboard/shared/lanes/names";
import { iso } from "@switchboard/shared/runtime/clock";
import { syncMerged } from "@switchboard/shared/store/bursts";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { failQueued } from "./fail-queued.ts";

export interface SetAside {
  id: string;
  kind: LaneKind | "update";
  app_id: Id<"app"> | null;
  conversation_id: Id<"conv"> | null;
  sender_id: Id<"snd"> | null;
  subject: string | null;
  lane: Lane | null;
  item: string;
  in_doubt: boolean;
  cause: string;
  created_at: Date;
}

/** The error of a delivery that is set aside, and of a message that was dropped from there. */
export const SET_ASIDE = errors.setAside().refusal;

/** Puts work back at the end of its lane, or hands an update to its poller. Gives what came of it. */
export async function retrySetAside(tx: Transaction, id: string): Promise<"retried" | "ended" | undefined> {
  const { sql } = tx;
  if ((await sql`update set_aside set retry = true where id = ${id} and kind = 'update'`).count > 0) return "retried";
  const row = await take(tx, id);
  if (!row?.lane) return undefined;
  if (row.kind === "send" && row.in_doubt) {
    await endMessage(tx, row);
    return "ended";
  }
  enqueue(tx, [{ lane: row.lane, item: JSON.parse(row.item) }]);
  if (row.kind === "webhook") await reopenDelivery(tx, row.subject ?? "");
  return "retried";
}

/** Gives work up. A message that is still queued fails, so that its app is told. */
export async function dropSetAside(tx: Transaction, id: string): Promise<"dropped" | undefined> {
  const row = await take(tx, id);
  if (row?.kind === "send") await endMessage(tx, row);
  return row && "dropped";
}

async function take({ sql }: Transaction, id: string): Promise<SetAside | undefined> {
  return (await sql<SetAside[]>`delete from set_aside where id = ${id} returning *`)[0];
}

async function endMessage(tx: Transaction, { subject, lane, in_doubt }: SetAside): Promise<void> {
  // The item may be an edit of a message that has a place in the lane, or in the schedule, of its own.
  const own = await tx.sql`
    select from messages m where id = ${subject} and scheduled is null
      and not exists (select from lane_items where lane = ${lane?.name ?? ""} and item ->> 'message' = m.id)`;
  if (own.count > 0)
    await failQueued(tx, [subject as Id<"msg">], in_doubt ? errors.deliveryUnknown().refusal : SET_ASIDE);
}

/** One that its app has retried meanwhile stays as it is, and the lane drops the extra item. */
async function reopenDelivery({ sql, now }: Transaction, id: string): Promise<void> {
  await sql`
    with reopened as (
      update webhook_deliveries
      set status = 'pending', error = null, next_attempt_at = ${iso(now)}, reopened_at = ${iso(now)},
        held_until = null, turn_id = null, acked_at = null
      where id = ${id} and status = 'failed' returning id, app_id, livemode, event_id)
    update events e
    set webhook_failed = exists (select from webhook_deliveries where event_id = e.id and status = 'failed' and id <> r.id)
    from reopened r where e.app_id = any(array[r.app_id]) and e.livemode = r.livemode and e.id = r.event_id`;
  await syncMerged(sql, [id]);
}
