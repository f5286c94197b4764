import type { Id } from "@switchboard/shared/contract/ids";
import type { Send } from "@switchboard/shared/contract/send";
import type { ErrorObject } from "@switchboard/shared/contract/service-error";
import type { WebhookAttempt } from "@switchboard/shared/contract/webhooks";
import { rows } from "@switchboard/shared/store/database";
import type { Transaction } from "@switchboard/shared/store/transaction";

export interface DeliveryChange {
  id: Id<"dlv">;
  status: "pending" | "delivered" | "failed";
  attempt?: WebhookAttempt;
  next_attempt_at?: string;
  waiting_reply?: Send[];
  error?: ErrorObject;
}

export async function recordDeliveries({ sql }: Transaction, changes: DeliveryChange[]): Promise<void> {
  await sql`
    with changed as (
      update webhook_deliveries d
      set status = c.status, attempts = d.attempts || coalesce(c.attempt, '[]'), next_attempt_at = c.next_attempt_at,
        waiting_reply = c.waiting_reply, error = c.error
      from json_to_recordset(${rows(sql, changes)})
        c(id text, status text, attempt jsonb, next_attempt_at timestamptz, waiting_reply json, error json)
      where d.id = any(array[c.id]) and d.status = 'pending'
      returning d.app_id, d.livemode, d.event_id, d.status)
    update events e set webhook_failed = true from changed c
    where c.status = 'failed' and e.app_id = any(array[c.app_id]) and e.livemode = c.livemode and e.id = c.event_id`;
}
