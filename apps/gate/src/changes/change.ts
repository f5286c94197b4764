import type { ReturnAddress } from "@switchboard/shared/commands/command";
import type { SentContent } from "@switchboard/shared/contract/content";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Plan } from "@switchboard/shared/contract/plan";
import { iso } from "@switchboard/shared/runtime/clock";
import { json } from "@switchboard/shared/store/database";
import type { MessageRow } from "@switchboard/shared/store/messages";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { planColumns } from "../content/plan.ts";

/** An edit or an unsend, waiting in its message's lane. */
export interface QueuedChange extends ReturnAddress {
  message: Id<"msg">;
  /** Absent for an unsend. */
  edit?: Rewrite;
  /** Real time. After it the caller has stopped waiting. */
  deadline: number;
}

export interface Rewrite {
  content: SentContent;
  plan: Plan;
  fallback?: MessageRow["fallback"];
}

/** The channel's ids of what the contact has of a message. A reaction has none, and counts as "". */
export function shownIds({ parts, status, channel_message_id }: MessageRow): string[] {
  return parts?.ids ?? (["sent", "delivered", "read"].includes(status) ? [channel_message_id ?? ""] : []);
}

const HALFWAY = "An edit or an unsend reached only some of its parts. Repeating it completes it.";

/** Notes that the contact sees neither the message as stored nor as it was to become. */
export async function storeHalfway(
  { sql }: Transaction,
  { id, content, parts }: MessageRow,
  left: string[],
): Promise<void> {
  await sql`
    update messages set parts = ${json(sql, parts && { total: parts.total, ids: left })},
      delivered_as = ${json(sql, { type: content.type, reason: HALFWAY })}
    where id = ${id}`;
}

/** Stores a change that has taken effect. Gives nothing if the message has been erased. */
export async function storeChange({ sql, now }: Transaction, message: MessageRow, edit: Rewrite | undefined) {
  if (!edit) {
    // `failed` is final, even once the parts that did go are taken back.
    const [unsent] = await sql<MessageRow[]>`
      update messages set status = case when status = 'failed' then status else 'unsent' end, scheduled = null,
        delivered_as = case when delivered_as ->> 'reason' is distinct from ${HALFWAY} then delivered_as end, updated_at = ${iso(now)}
      where id = ${message.id} returning *`;
    return unsent;
  }
  const total = edit.plan.parts.length;
  const { plan, delivered_as } = planColumns(edit.content, edit.plan);
  const parts = total > 1 ? { total, ids: shownIds(message).slice(0, total) } : undefined;
  const [edited] = await sql<MessageRow[]>`
    update messages set content = ${json(sql, edit.content)}, plan = ${json(sql, plan)}, parts = ${json(sql, parts)},
      delivered_as = ${json(sql, delivered_as)}, sent_instead = ${json(sql, edit.plan.instead)},
      fallback = ${json(sql, edit.fallback)}, edited_at = ${iso(now)}
    where id = ${message.id} returning *`;
  return edited;
}
