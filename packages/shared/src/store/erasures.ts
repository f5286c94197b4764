import type { Fragment } from "postgres";
import type { Queryable } from "./database.ts";

// A long history is removed in batches, after its erasure has been answered. Until then, reads hide it with these.

/** Whether the row's `conversation_id` is being erased. */
export const isBeingErased = (sql: Queryable) => sql`(conversation_id in (select conversation_id from erasures))`;

/** Whether the idempotency record `r` holds an answer about a conversation, or about a delivery of one of its events. */
export const answerConcerns = (sql: Queryable, conversation: Fragment) => sql`(
  r.conversation_id = ${conversation} or r.conversation_id is null and (strpos(r.body, ${conversation}) > 0 or (
    select e.conversation_id from events e where e.app_id = r.app_id and e.livemode = r.livemode
      and e.id = substring(r.body from '"event":"(evt_[0-9A-Z]{26})"')) = ${conversation}))`;
