import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";
import type { EventDraft } from "../log/append.ts";
import { publish } from "../webhooks/publish.ts";
import { type ConversationRow, toEventConversation } from "./conversations.ts";

const TYPE = "conversation.window_closing";
const BATCH = 500;

/** Tells the apps that asked, by a setting or an endpoint, of windows that are about to close. Gives whether more are due. */
export async function announceClosingWindows(runtime: Runtime): Promise<boolean> {
  const [any] =
    await runtime.sql`select from conversations where window_notice_at <= ${iso(runtime.clock.now())} limit 1`;
  if (!any) return false;
  return transact(runtime, async (tx) => {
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
    publish(tx, events);
    return due.length === BATCH;
  });
}
