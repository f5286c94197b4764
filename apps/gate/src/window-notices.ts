import { append, type EventDraft } from "@switchboard/shared/log/append";
import { iso } from "@switchboard/shared/runtime/clock";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { type ConversationRow, toEventConversation } from "@switchboard/shared/store/conversations";
import { type Transaction, transact } from "@switchboard/shared/store/transaction";
import { repeat } from "@switchboard/shared/util/async";

const TYPE = "conversation.window_closing";
const BATCH = 500;

/** Tells the apps that asked, by a setting or an endpoint, of windows that are about to close. */
export function watchWindows(runtime: Runtime): Role {
  const { sql, clock } = runtime;

  async function announce(tx: Transaction): Promise<void> {
    const due = await tx.sql<(ConversationRow & { is_wanted: boolean })[]>`
      update conversations c set window_notice_at = null where id = any(array(
        select id from conversations where window_notice_at <= ${iso(tx.now)}
        order by window_notice_at limit ${BATCH} for no key update skip locked))
      returning *, window_until > ${iso(tx.now)} and (
        (select settings @> '{"window_closing": true}' from apps where id = c.app_id) or exists (
          select from webhook_endpoints e
          where e.app_id = c.app_id and e.livemode = c.livemode and e.status = 'enabled' and ${TYPE} = any(e.events))
      ) as is_wanted`;
    const events = due
      .filter(({ is_wanted }) => is_wanted)
      .map((row): EventDraft => ({ scope: row, type: TYPE, conversation: toEventConversation(row, tx.now), data: {} }));
    await append(tx, events);
    if (due.length === BATCH) watching.trigger();
  }

  async function check() {
    const [due] = await sql`select from conversations where window_notice_at <= ${iso(clock.now())} limit 1`;
    if (due) await transact(runtime, announce);
  }

  const watching = repeat(runtime.tempo.sweepMs, check, warnSparingly(runtime.log, "Windows could not be checked"));
  return watching;
}
