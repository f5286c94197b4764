import { errors } from "@switchboard/shared/contract/errors";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { toErrorObject } from "@switchboard/shared/contract/service-error";
import { expireFilesOf } from "@switchboard/shared/files/files";
import { scrubEvent } from "@switchboard/shared/log/scrub";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { answerConcerns } from "@switchboard/shared/store/erasures";
import { receiptKey } from "@switchboard/shared/store/receipts";
import { inScope, type Scope } from "@switchboard/shared/store/scope";
import { type Transaction, transact } from "@switchboard/shared/store/transaction";
import { pause, repeat } from "@switchboard/shared/util/async";
import { expireUploads, filesIn, filesNamed, sendsFiles } from "./sent-files.ts";

// Removes what an erased conversation has left, in batches that lock nothing which another person's message needs.

const BATCH = 500;
const BATCH_BYTES = 2 * 1024 * 1024;
/** Idempotency records have no index by conversation, so all of the app's are looked at, this many at a time. */
const ANSWERS_AT_ONCE = 5000;
const BATCHES_IN_REQUEST = 10;

interface Erasure extends Scope {
  conversation_id: Id<"conv">;
  sender_id: Id<"snd">;
  step: "messages" | "events" | "answers";
  done_to: string;
}

/** Does one batch. Gives where to go on from, or nothing if the step is complete. */
type Step = (tx: Transaction, erasure: Erasure) => Promise<string | undefined>;

// Messages go first: whoever has one locked may still log an event about it.
const STEPS: [Erasure["step"], Step][] = [
  ["messages", deleteMessages],
  ["events", scrubEvents],
  ["answers", forgetAnswers],
];

/** Finishes an ordinary erasure before its request is answered. What this leaves, or fails at, is the gates' to do. */
export async function removeShortHistory(runtime: Runtime, conversations: Id<"conv">[]): Promise<void> {
  try {
    for (const id of conversations) {
      for (let batches = 0, isLeft = true; isLeft && batches < BATCHES_IN_REQUEST; batches++) {
        isLeft = await transact(runtime, async (tx) => {
          const [erasure] = await tx.sql<Erasure[]>`select * from erasures where conversation_id = ${id} for update`;
          return erasure !== undefined && advance(tx, erasure);
        });
      }
    }
  } catch (error) {
    runtime.log.warn({ err: error }, "An erased history is left for a gate to remove");
  }
}

/** Works off the erasures that their requests did not finish, with at most half of one connection's time. */
export function startErasures(runtime: Runtime): Role {
  const stopping = new AbortController();

  async function work() {
    if ((await runtime.sql`select from erasures limit 1`).length === 0) return;
    while (!stopping.signal.aborted) {
      const started = performance.now();
      const found = await transact(runtime, async (tx) => {
        // At random, so that neither a long erasure nor a failing one keeps the others waiting.
        const [erasure] = await tx.sql<
          Erasure[]
        >`select * from erasures order by random() limit 1 for update skip locked`;
        if (erasure) await advance(tx, erasure);
        return erasure !== undefined;
      });
      if (!found) return;
      await pause(performance.now() - started, stopping.signal);
    }
  }

  const warn = warnSparingly(runtime.log, "An erased history could not be removed; trying again");
  const sweeps = repeat(runtime.tempo.sweepMs, work, warn);
  return {
    stop() {
      stopping.abort();
      return sweeps.stop();
    },
  };
}

/** Does at most one full batch, and records how far it came. Gives whether anything is left. */
async function advance(tx: Transaction, erasure: Erasure): Promise<boolean> {
  const { conversation_id } = erasure;
  for (const [step, run] of STEPS.slice(STEPS.findIndex(([name]) => name === erasure.step))) {
    const reached = await run(tx, step === erasure.step ? erasure : { ...erasure, done_to: "" });
    if (reached === undefined) continue;
    await tx.sql`update erasures set step = ${step}, done_to = ${reached} where conversation_id = ${conversation_id}`;
    return true;
  }
  await tx.sql`delete from erasures where conversation_id = ${conversation_id}`;
  return false;
}

async function deleteMessages({ sql }: Transaction, erasure: Erasure): Promise<string | undefined> {
  const { conversation_id, sender_id, done_to } = erasure;
  if (done_to === "") await expireFilesOf(sql, [conversation_id]);
  const messages = await sql<
    { id: string; channel_message_id: string | null; parts: { ids: string[] } | null; files: string[] | null }[]
  >`
    select id, channel_message_id, parts, case when ${sendsFiles(sql)} then ${filesNamed(sql)} end as files
    from messages where conversation_id = ${conversation_id} and id > ${done_to} order by id limit ${BATCH}`;
  const ids = messages.map(({ id }) => id);
  const receipts = messages
    .flatMap(({ channel_message_id, parts }) => [channel_message_id ?? [], parts?.ids ?? []].flat())
    .map((id) => receiptKey(sender_id, id));
  await sql.batch([
    sql`delete from receipts where message_id = any(${ids}::text[]) and message_id is not null`,
    sql`delete from receipts where key = any(${receipts}::text[])`,
    sql`delete from messages where id = any(${ids}::text[])`,
  ]);
  const files = messages.flatMap((message) => message.files ?? []);
  await expireUploads(sql, erasure, files, [conversation_id]);
  return ids[BATCH - 1];
}

/** Events keep their places, so that no reader meets a gap. */
async function scrubEvents({ sql }: Transaction, erasure: Erasure): Promise<string | undefined> {
  const { conversation_id, done_to } = erasure;
  const events = await sql<{ id: string; body: string }[]>`
    select id, body from (
      select id, body, sum(octet_length(body)) over (order by id rows unbounded preceding) - octet_length(body) as earlier
      from events where conversation_id = ${conversation_id} and id > ${done_to} order by id limit ${BATCH}) it
    where earlier < ${BATCH_BYTES}::int order by id`;
  const ids = events.map(({ id }) => id);
  const scrubbed = events.map(({ body }) => scrubEvent(body));
  await sql.batch([
    sql`
      update webhook_deliveries set attempts = '[]', waiting_reply = null, error = null, next_attempt_at = null,
        status = case when status = 'pending' then 'failed' else status end
      where event_id = any(${ids}::text[])`,
    sql`
      update events set body = (${scrubbed}::text[])[array_position(${ids}::text[], id)]
      where conversation_id = ${conversation_id} and id > ${done_to} and id <= ${ids.at(-1) ?? ""}
        and array_position(${ids}::text[], id) is not null`,
  ]);
  // Only the log still names a file that an edit replaced.
  const files = events.flatMap(({ body }) => filesIn(body));
  await expireUploads(sql, erasure, files, [conversation_id]);
  const bytes = events.reduce((sum, { body }) => sum + Buffer.byteLength(body), 0);
  return events.length === BATCH || bytes >= BATCH_BYTES ? events.at(-1)?.id : undefined;
}

/** The keys stay used: a repeat must not write to the person again. */
async function forgetAnswers({ sql, runtime }: Transaction, erasure: Erasure): Promise<string | undefined> {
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
