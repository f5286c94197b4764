import type { Id } from "../contract/ids.ts";
import { HOUR } from "../contract/limits.ts";
import type { Sender } from "../contract/resources.ts";
import { append, type EventDraft } from "../log/append.ts";
import { iso } from "../runtime/clock.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { sealingOf } from "../runtime/secrets.ts";
import { type Links, publicStatus, type SenderRow, toSender } from "./senders.ts";
import { type Transaction, transact } from "./transaction.ts";

const THROTTLE_MS = HOUR;

/** The event for a sender that has just changed. A shared sender belongs to no app's log. */
export function statusChanged(
  sender: SenderRow,
  previous: Sender["status"],
  reason: string,
  links: Links,
): EventDraft[] {
  if (sender.app_id === null) return [];
  const data = { sender: toSender(sender, links), previous_status: previous, reason };
  return [{ scope: { app_id: sender.app_id, livemode: true }, type: "sender.status_changed", data }];
}

/** The channel refused these credentials. Does nothing if the sender has been given others since. */
export async function flagSender(
  runtime: Runtime,
  links: Links,
  id: Id<"snd">,
  credentials: string,
  reason = "token_refused",
): Promise<void> {
  await transact(runtime, async (tx) => {
    const [before] = await tx.sql<SenderRow[]>`select * from senders where id = ${id} for no key update`;
    if (before && sealingOf(before.credentials) === sealingOf(credentials))
      await append(tx, await flagLocked(tx, links, before, reason));
  });
}

/** Stops an active sender until it is connected again, and gives the event to append. */
export async function flagLocked(
  tx: Transaction,
  links: Links,
  before: SenderRow,
  reason: string,
): Promise<EventDraft[]> {
  if (before.status !== "active") return [];
  const [sender] = await tx.sql<[SenderRow]>`
    update senders set status = 'flagged', status_reason = ${reason} where id = ${before.id} returning *`;
  tx.runtime.log.warn(
    { sender: sender.id, reason },
    "The channel refused this sender; its messages wait until it is connected again",
  );
  return statusChanged(sender, publicStatus(before), reason, links);
}

/** Throttles an active sender, and gives the event to append. The signals that led here are not counted again. */
export async function throttle(
  { sql, now }: Transaction,
  links: Links,
  id: Id<"snd">,
  reason: string,
): Promise<EventDraft[]> {
  const [sender] = await sql<SenderRow[]>`
    update senders set throttled_until = ${iso(now + THROTTLE_MS)}, signals_from = ${iso(now)}, status_reason = ${reason}
    where id = ${id} and status = 'active' and (throttled_until is null or throttled_until <= ${iso(now)})
    returning *`;
  return sender ? statusChanged(sender, "active", reason, links) : [];
}
