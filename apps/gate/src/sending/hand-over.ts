import type { EventDraft } from "@switchboard/shared/log/append";
import { handOver } from "@switchboard/shared/store/control";
import type { Transaction } from "@switchboard/shared/store/transaction";
import type { MessageJob } from "./load.ts";

type Sending = Pick<MessageJob, "route" | "message">;

/** A conversation is locked before its lane, so one that may change hands must be locked before settling. */
export async function lockHandOvers({ sql }: Transaction, sendings: Sending[]): Promise<void> {
  const ids = sendings.flatMap(({ route, message }) => (message.then_control ? route.id : []));
  if (ids.length > 0) await sql`select from conversations where id = any(${ids}::text[]) order by id for no key update`;
}

/** Applies the `then_control` of the messages that have just left whole. */
export async function handOverAfter(tx: Transaction, sendings: Sending[]): Promise<EventDraft[]> {
  const events: EventDraft[] = [];
  for (const { route, message } of sendings) {
    const { status, then_control, author } = message;
    if (status !== "sent" || !then_control) continue;
    // A person may have taken over during the call, and the agent cannot take a conversation from them.
    if (then_control === "agent" && (author ?? "agent") === "agent") continue;
    events.push(...(await handOver(tx, route, then_control)));
  }
  return events;
}
