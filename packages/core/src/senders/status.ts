import type { Id } from "@switchboard/shared/contract/ids";
import { HOUR } from "@switchboard/shared/contract/limits";
import type { Sender } from "@switchboard/shared/contract/resources";
import { json, type Queryable } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { sealingOf } from "@switchboard/shared/runtime/secrets";
import { type Transaction, transact } from "@switchboard/shared/runtime/transaction";
import type { EventDraft } from "../log/append.ts";
import { publish } from "../webhooks/publish.ts";
import { type Links, publicStatus, type SenderRow, toSender } from "./senders.ts";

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
      publish(tx, await flagLocked(tx, links, before, reason));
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

export async function setProblem(sql: Queryable, id: Id<"snd">, problem: Sender["problem"]): Promise<void> {
  await sql`update senders set problem = ${json(sql, problem)} where id = ${id}`;
}

/** Holds back all of a sender's calls, as its vendor has asked. */
export async function pauseSender(sql: Queryable, id: Id<"snd">, until: number): Promise<void> {
  await sql`update senders set paused_until = greatest(paused_until, ${iso(until)}) where id = ${id}`;
}

/** Ends the throttles whose time is up, and tells the apps. */
export async function endThrottles(runtime: Runtime, links: Links): Promise<void> {
  const [due] = await runtime.sql`select from senders where throttled_until <= ${iso(runtime.clock.now())} limit 1`;
  if (!due) return;
  await transact(runtime, async (tx) => {
    const recovered = await tx.sql<SenderRow[]>`
      update senders set throttled_until = null, status_reason = case when status <> 'active' then status_reason end
      where id = any(array(select id from senders where throttled_until <= ${iso(tx.now)} for no key update skip locked))
      returning *`;
    const active = recovered.filter(({ status }) => status === "active");
    publish(
      tx,
      active.flatMap((sender) => statusChanged(sender, "throttled", "throttle_ended", links)),
    );
  });
}
