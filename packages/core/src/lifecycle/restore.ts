import { createChannels } from "@switchboard/channels/channels";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { readNamespace } from "@switchboard/shared/runtime/installation";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { cancelAllBroadcasts } from "../broadcasts/broadcasts.ts";
import { takeAllItems } from "../lanes/manage.ts";
import { takeAllSetAside } from "../lanes/set-aside.ts";
import { takeDue } from "../messages/scheduled.ts";
import { failQueued } from "../messages/status.ts";
import { cursorCopy, feedsOn, releaseAllLeases, setCursor } from "../senders/feeds.ts";
import { endWaitingTurns } from "../turns/subject.ts";
import { failDeliveries } from "../webhooks/deliveries.ts";
import { publish } from "../webhooks/publish.ts";

/**
 * A vendor that keeps history would give again all that came since the backup. Redis may still know how far reading had
 * come. If it does not, all that was written until now is passed over. Gives the number of senders for which that is so.
 */
export async function advanceCursors({ sql, redis, config, clock }: Runtime): Promise<number> {
  const { atHome } = await readNamespace(sql, config.redisPrefix);
  const channels = createChannels(config);
  let skipping = 0;
  for (const channel of channels.names) {
    const { skipUntil } = channels.get(channel);
    for (const { sender_id, cursor } of skipUntil ? await feedsOn(sql, channel) : []) {
      if (!cursor || !skipUntil) continue;
      const copy = await redis.get(`${atHome}:${cursorCopy(sender_id)}`);
      if (!copy) skipping++;
      await setCursor(sql, sender_id, copy ?? skipUntil(cursor, clock.now()));
    }
  }
  await channels.close();
  return skipping;
}

type SendLaneItem = { message?: Id<"msg">; change?: { message: Id<"msg"> } };

/** Ends everything that waits in a lane, since it may have been done after the backup. No role may be running. */
export async function endOldWork(tx: Transaction) {
  const ended = { messages: 0, deliveries: 0, inbound: 0, other_sends: 0, turns: await endWaitingTurns(tx) };
  await cancelAllBroadcasts(tx);
  // Before the sends, whose `message.failed` events add deliveries that are new and must be made.
  await takeAllItems<Id<"dlv">>(tx, "webhook", async (ids) => {
    ended.deliveries += await failDeliveries(tx, ids);
  });
  // Storing these would log them under new ids, and the agent would answer a second time.
  await takeAllItems(tx, "inbound", async (items) => {
    ended.inbound += items.length;
  });
  await takeAllItems<SendLaneItem>(tx, "send", async (items) => {
    // A message that an unsend stopped halfway is still queued, with only the unsend in its lane.
    const ids = items.flatMap((item) => item.message ?? item.change?.message ?? []);
    ended.messages += await failMessages(tx, ids);
    ended.other_sends += items.filter((item) => !item.message).length;
  });
  // A scheduled message whose time has come since the backup may have left. The later ones keep their times.
  for (let due = await takeDue(tx); due.length > 0; due = await takeDue(tx))
    ended.messages += await failMessages(tx, due);
  // What was set aside may have been retried since.
  ended.messages += await failMessages(tx, await takeAllSetAside(tx.sql));
  await releaseAllLeases(tx.sql);
  return ended;
}

/** Those with `on_unknown: "resend"` too: they accept a copy after one lost answer, not a replay days later. */
async function failMessages(tx: Transaction, ids: string[]): Promise<number> {
  const events = await failQueued(tx, ids, errors.deliveryUnknown().refusal);
  publish(tx, events);
  return events.length;
}
