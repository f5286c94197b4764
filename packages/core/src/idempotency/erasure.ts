import { errors } from "@switchboard/shared/contract/errors";
import { newId } from "@switchboard/shared/contract/ids";
import { toErrorObject } from "@switchboard/shared/contract/service-error";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { inScope } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { Fragment } from "postgres";
import type { Erasure } from "../erasures/erasures.ts";

/** Whether the idempotency record `r` holds an answer about a conversation, or about a delivery of one of its events. */
export const answerConcerns = (sql: Queryable, conversation: Fragment) => sql`(
  r.conversation_id = ${conversation} or r.conversation_id is null and (strpos(r.body, ${conversation}) > 0 or (
    select e.conversation_id from events e where e.app_id = r.app_id and e.livemode = r.livemode
      and e.id = substring(r.body from '"event":"(evt_[0-9A-Z]{26})"')) = ${conversation}))`;

/** Idempotency records have no index by conversation, so all of the app's are looked at, this many at a time. */
const ANSWERS_AT_ONCE = 5000;

/** The keys stay used: a repeat must not write to the person again. */
export async function forgetAnswers({ sql, runtime }: Transaction, erasure: Erasure): Promise<string | undefined> {
  const gone = (what: "conversation" | "file") =>
    JSON.stringify({ error: toErrorObject(errors.notFound(what).refusal, runtime.config.baseUrl, newId("req")) });
  const [last] = await sql<{ key: string }[]>`
    select key from idempotency_records where ${inScope(sql, erasure)} and key > ${erasure.done_to}
    order by key offset ${ANSWERS_AT_ONCE - 1} limit 1`;
  const inBatch = () => sql`
    ${inScope(sql, erasure)} and key > ${erasure.done_to} ${last ? sql`and key <= ${last.key}` : sql``}`;
  await sql.batch([
    sql`
      update idempotency_records r set status = 404, body = ${gone("conversation")}, conversation_id = null
      where ${inBatch()} and ${answerConcerns(sql, sql`${erasure.conversation_id}::text`)}`,
    // An upload's answer has the file's name.
    sql`
      update idempotency_records r set status = 404, body = ${gone("file")}
      where ${inBatch()} and status = 201 and starts_with(body, '{"id":"file_')
        and (select state from files where id = split_part(r.body, '"', 4)) is distinct from 'kept'`,
  ]);
  return last?.key;
}
