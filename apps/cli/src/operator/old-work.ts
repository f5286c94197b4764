import { failQueued } from "@switchboard/core/set-aside/fail-queued";
import { endWaitingTurns } from "@switchboard/core/turns/upkeep";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { LaneKind } from "@switchboard/shared/lanes/names";
import { iso } from "@switchboard/shared/runtime/clock";
import { syncMerged } from "@switchboard/shared/store/bursts";
import { rows } from "@switchboard/shared/store/database";
import type { Transaction } from "@switchboard/shared/store/transaction";

/** Small enough for each statement to keep its deadline, whatever the backlog. */
const BATCH = 1000;

type SendLaneItem = { message?: Id<"msg">; change?: { message: Id<"msg"> } };

/** Ends everything that waits in a lane, since it may have been done after the backup. No role may be running. */
export async function endOldWork(tx: Transaction) {
  const ended = { messages: 0, deliveries: 0, inbound: 0, other_sends: 0, turns: await endWaitingTurns(tx) };
  // Before the sends, whose `message.failed` events add deliveries that are new and must be made.
  await drain<Id<"dlv">>(tx, "webhook", async (ids) => {
    ended.deliveries += await failDeliveries(tx, ids);
  });
  // Storing these would log them under new ids, and the agent would answer a second time.
  await drain(tx, "inbound", async (items) => {
    ended.inbound += items.length;
  });
  await drain<SendLaneItem>(tx, "send", async (items) => {
    // A message that an unsend stopped halfway is still queued, with only the unsend in its lane.
    const ids = items.flatMap((item) => item.message ?? item.change?.message ?? []);
    ended.messages += await failMessages(tx, ids);
    ended.other_sends += items.filter((item) => !item.message).length;
  });
  ended.messages += await failFallenDue(tx);
  // What was set aside may have been retried since.
  const setAside = await tx.sql<{ subject: Id<"msg"> | null }[]>`delete from set_aside returning subject`;
  ended.messages += await failMessages(
    tx,
    setAside.flatMap(({ subject }) => subject ?? []),
  );
  await tx.sql`delete from workers`;
  await tx.sql`update feeds set owner = null, token = null`;
  return ended;
}

/** Hands over the items of one kind's lanes in their order, and deletes those lanes. */
async function drain<Item>({ sql }: Transaction, kind: LaneKind, take: (items: Item[]) => Promise<void>) {
  await sql`
    declare waiting no scroll cursor for
    select i.lane, i.position, i.item from lane_items i
    where (select kind from lanes where name = i.lane) = ${kind} order by i.lane, i.position`;
  for (;;) {
    const batch = await sql.unsafe<{ lane: string; position: string; item: Item }[]>(`fetch ${BATCH} from waiting`);
    if (batch.length === 0) break;
    await take(batch.map(({ item }) => item));
    const keys = batch.map(({ lane, position }) => ({ lane, position }));
    await sql`
      delete from lane_items i using json_to_recordset(${rows(sql, keys)}) k(lane text, position bigint)
      where i.lane = any(array[k.lane]) and i.position = k.position`;
  }
  await sql`close waiting`;
  await sql`delete from lanes where kind = ${kind}`;
}

/** A scheduled message whose time has come since the backup may have left. The later ones keep their times. */
async function failFallenDue(tx: Transaction): Promise<number> {
  for (let count = 0; ; ) {
    const due = await tx.sql<{ id: Id<"msg"> }[]>`
      update messages set scheduled = null where id = any(array(
        select id from messages where scheduled and send_at <= ${iso(tx.now)} order by send_at, id limit ${BATCH}))
      returning id`;
    if (due.length === 0) return count;
    count += await failMessages(tx, due.map(({ id }) => id).sort());
  }
}

/** A kept reply goes too: a retry by hand asks the agent again. */
async function failDeliveries({ sql }: Transaction, ids: Id<"dlv">[]): Promise<number> {
  const [{ count }] = await sql<[{ count: number }]>`
    with failed as (
      update webhook_deliveries set status = 'failed', next_attempt_at = null, waiting_reply = null
      where id = any(${ids}::text[]) and status = 'pending'
      returning app_id, livemode, event_id),
    marked as (
      update events e set webhook_failed = true from failed f
      where e.app_id = any(array[f.app_id]) and e.livemode = f.livemode and e.id = f.event_id)
    select count(*)::int from failed`;
  await syncMerged(sql, ids);
  return count;
}

/** Those with `on_unknown: "resend"` too: they accept a copy after one lost answer, not a replay days later. */
const failMessages = (tx: Transaction, ids: Id<"msg">[]) => failQueued(tx, ids, errors.deliveryUnknown().refusal);
