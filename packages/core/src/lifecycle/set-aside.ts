import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { enqueue } from "../lanes/enqueue.ts";
import { requestRetry, SET_ASIDE, type SetAside, takeSetAside } from "../lanes/set-aside.ts";
import { failQueued } from "../messages/status.ts";
import { publish } from "../webhooks/publish.ts";
import { reopenSetAsideDelivery } from "../webhooks/replay.ts";

/** Puts work back at the end of its lane, or hands an update to its poller. Gives what came of it. */
export async function retrySetAside(tx: Transaction, id: string): Promise<"retried" | "ended" | undefined> {
  if (await requestRetry(tx.sql, id)) return "retried";
  const row = await takeSetAside(tx, id);
  if (!row?.lane) return undefined;
  if (row.kind === "send" && row.in_doubt) {
    await endMessage(tx, row);
    return "ended";
  }
  enqueue(tx, [{ lane: row.lane, item: JSON.parse(row.item) }]);
  if (row.kind === "webhook") await reopenSetAsideDelivery(tx, row.subject ?? "");
  return "retried";
}

/** Gives work up. A message that is still queued fails, so that its app is told. */
export async function dropSetAside(tx: Transaction, id: string): Promise<"dropped" | undefined> {
  const row = await takeSetAside(tx, id);
  if (row?.kind === "send") await endMessage(tx, row);
  return row && "dropped";
}

async function endMessage(tx: Transaction, { subject, lane, in_doubt }: SetAside): Promise<void> {
  // The item may be an edit of a message that has a place in the lane, or in the schedule, of its own.
  const own = await tx.sql`
    select from messages m where id = ${subject} and scheduled is null
      and not exists (select from items_of(${lane?.name ?? ""}, null) where item ->> 'message' = m.id)`;
  if (own.count === 0) return;
  const refusal = in_doubt ? errors.deliveryUnknown().refusal : SET_ASIDE;
  publish(tx, await failQueued(tx, [subject as Id<"msg">], refusal));
}
