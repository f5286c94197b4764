import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { DAY } from "@switchboard/shared/contract/limits";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import { type Queryable, rows } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import { answerConcerns } from "./erasure.ts";

export const KEPT_MS = DAY;

export interface Idempotency {
  key: string;
  /** A digest of the method, path and body. */
  fingerprint: string;
}

export interface KeptAnswer {
  status: number;
  body: string;
}

export interface RecordKey {
  app_id: string;
  livemode: boolean;
  key: string;
}

export interface IdempotencyRecord extends RecordKey {
  fingerprint: string;
  request_id: Id<"req">;
  status: number | null;
  body: string | null;
  conversation_id?: Id<"conv"> | null;
  /** Its answer is about a person whose erasure has not reached it yet. */
  erased?: boolean;
}

export const recordKey = ({ app_id, livemode, key }: RecordKey) => `${app_id}/${livemode}/${key}`;

/** The live records of these keys, by `recordKey`. Expired ones are deleted, which frees their keys. */
export async function findRecords(sql: Queryable, keys: RecordKey[], now: number) {
  const found =
    keys.length === 0
      ? []
      : await sql<IdempotencyRecord[]>`
          with wanted as (select * from json_to_recordset(${rows(sql, keys)}) k(app_id text, livemode boolean, key text)),
          expired as (
            delete from idempotency_records r using wanted k
            where r.app_id = k.app_id and r.livemode = k.livemode and r.key = k.key and r.expires_at <= ${iso(now)})
          select r.*, exists (
            select from erasures x where x.app_id = r.app_id and ${answerConcerns(sql, sql`x.conversation_id`)}) as erased
          from wanted k, lateral (
            select * from idempotency_records where (app_id, livemode, key) = (k.app_id, k.livemode, k.key) limit 1) r
          where r.expires_at > ${iso(now)}`;
  return indexBy<IdempotencyRecord, string>(found, recordKey);
}

/** Fails with a unique violation if another request took one of the keys first. */
export function insertRecords(tx: Transaction, records: IdempotencyRecord[], expiresAt: number): void {
  if (records.length > 0) tx.write("insert_records", records, iso(expiresAt));
}

/** A quicker way to learn that `findRecords` would find nothing, as it nearly always does. */
export const hasAnyRecord = async (tx: Transaction, keys: RecordKey[]) =>
  keys.length > 0 && tx.read<boolean>("has_any_record", keys);

/** What a request gets when its key has a record already. */
export function answerRepeat(
  record: IdempotencyRecord,
  fingerprint: string,
): { replay: KeptAnswer } | { refusal: Refusal } {
  const { status, body } = record;
  if (record.fingerprint !== fingerprint) return { refusal: errors.keyReused().refusal };
  if (status === null) return { refusal: errors.stillRunning().refusal };
  if (record.erased) return { refusal: errors.notFound("conversation").refusal };
  return body === null ? { refusal: errors.secretNotKept().refusal } : { replay: { status, body } };
}

/** A key that one request holds while it runs. */
export type Reservation = RecordKey & { request_id: Id<"req"> };

const isReserved = (sql: Queryable, { app_id, livemode, key, request_id }: Reservation) => sql`
  (app_id, livemode, key) = (${app_id}, ${livemode}, ${key}) and request_id = ${request_id} and status is null`;

/** Stores a request's answer under its key. False if its reservation ran out, and a repeat has the key now. */
export async function keepAnswer(
  sql: Queryable,
  reservation: Reservation,
  { status, body }: Pick<IdempotencyRecord, "status" | "body">,
  now: number,
): Promise<boolean> {
  const kept = await sql`
    update idempotency_records set status = ${status}, body = ${body}, expires_at = ${iso(now + KEPT_MS)}
    where ${isReserved(sql, reservation)}`;
  return kept.count > 0;
}

export async function cancelReservation(sql: Queryable, reservation: Reservation): Promise<void> {
  await sql`delete from idempotency_records where ${isReserved(sql, reservation)}`;
}
