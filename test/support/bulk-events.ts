import { publish } from "@switchboard/core/webhooks/publish";
import { transact } from "@switchboard/shared/runtime/transaction";

/** Adds a copy of a `message.received` event to its log for each text, far faster than a person could write. */
export function appendCopies(cluster, { app, livemode, type, conversation, data }, texts) {
  const drafts = texts.map((text) => ({
    scope: { app_id: app, livemode },
    type,
    conversation,
    data: { message: { ...data.message, content: { type: "text", text } } },
  }));
  return transact(cluster.runtime, (tx) => publish(tx, drafts));
}
