import type { Id } from "../contract/ids.ts";
import type { Sender } from "../contract/resources.ts";
import { append, type EventDraft } from "../log/append.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { sealingOf } from "../runtime/secrets.ts";
import { type Links, publicStatus, type SenderRow, toSender } from "./senders.ts";
import { transact } from "./transaction.ts";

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
export async function flagSender(runtime: Runtime, links: Links, id: Id<"snd">, credentials: string): Promise<void> {
  await transact(runtime, async (tx) => {
    const [before] = await tx.sql<SenderRow[]>`
      select * from senders where id = ${id} and status = 'active' for no key update`;
    if (!before || sealingOf(before.credentials) !== sealingOf(credentials)) return;
    const [sender] = await tx.sql<[SenderRow]>`
      update senders set status = 'flagged', status_reason = 'token_refused' where id = ${id} returning *`;
    await append(tx, statusChanged(sender, publicStatus(before), "token_refused", links));
    runtime.log.warn({ sender: id }, "The channel refused this sender's token; its messages wait for a new one");
  });
}
