import type { Id } from "@switchboard/shared/contract/ids";
import type { Turn } from "@switchboard/shared/contract/turns";
import type { Queryable } from "@switchboard/shared/postgres/database";
import { inScope, type Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { Reader } from "../paging/page-room.ts";
import { type PageRequest, readPage } from "../paging/pages.ts";
import { currentId } from "../people/merged-ids.ts";

/** Also in the predicates of the indexes on `turn_states`, so queries spell it out. */
export const MAX_ATTEMPTS = 5;

/** Whose messages a turn is for: in a group a contact, and in a direct chat "". Each writer has turns of their own. */
export type Writer = Id<"ct"> | "";

/** One lease on a writer's unanswered messages. */
export interface TurnRow extends Scope {
  id: Id<"turn">;
  conversation_id: Id<"conv">;
  writer: Writer;
  /** `open` stays stored when the lease runs out. Read it through `statusAt`. */
  status: Turn["status"];
  reason: Turn["reason"];
  attempt: number;
  /** Its messages are the conversation's `message.received` events after the first id, up to the second. */
  after_event: string;
  last_event: string;
  messages: Id<"msg">[];
  /** The size of those messages. */
  bytes: number;
  /** The person's newest message when it opened, which its sends get as `if_latest`. */
  latest_message: Id<"msg"> | null;
  /** What earlier attempts at these messages sent. */
  sent: Id<"msg">[];
  /** What this attempt has sent, its answer included. */
  sends: Id<"msg">[];
  answer: Id<"msg">[] | null;
  error: string | null;
  history: number;
  history_of: "conversation" | "person";
  lease_seconds: number;
  /** The webhook endpoint that it was pushed to. Null if it was claimed. */
  endpoint_id: Id<"we"> | null;
  created_at: Date;
  expires_at: Date;
  /** When its holder let go of it. A superseded turn is held until then, or until it expires. */
  ended_at: Date | null;
}

/** How far a writer in a conversation is answered, and who holds their turn. */
export interface StateRow extends Scope {
  conversation_id: Id<"conv">;
  writer: Writer;
  /** The last event that needs no turn. Null before the conversation's first turn. */
  answered_to: string | null;
  /** Set while there may be something to answer. The log has the last word: a claim that finds nothing clears it. */
  waiting_since: Date | null;
  reason: Turn["reason"];
  /** When the person first and last wrote since the latest turn opened. */
  burst_since: Date | null;
  heard_at: Date | null;
  /** Counted when a turn opens, so that a holder which vanishes needs no write to count as a failure. */
  attempts: number;
  turn_id: Id<"turn"> | null;
  /** The end of the lease, or of the delay that a release asked for. */
  available_at: Date;
  /** Of the row as it was read. */
  version?: string;
}

export function statusAt({ status, expires_at, attempt }: TurnRow, now: number): Turn["status"] {
  if (status !== "open" || expires_at.getTime() > now) return status;
  return attempt >= MAX_ATTEMPTS ? "failed" : "expired";
}

/** `statusAt` as a condition. All but `answered` are rare, and are read from the index that leaves it out. */
function hasStatus(sql: Queryable, status: Turn["status"], now: number) {
  if (status === "answered") return sql`status = 'answered'`;
  return sql`status <> 'answered' and ${status} = case
    when status <> 'open' or expires_at > ${iso(now)} then status when attempt >= 5 then 'failed' else 'expired' end`;
}

/** Whether its holder may still act on it. */
export const isHeld = (turn: TurnRow, now: number) =>
  (turn.status === "open" || turn.status === "superseded") && !turn.ended_at && turn.expires_at.getTime() > now;

export async function findTurn(sql: Queryable, scope: Scope, id: string): Promise<TurnRow | undefined> {
  const [turn] = await sql<TurnRow[]>`select * from turns where id = ${id} and ${inScope(sql, scope)}`;
  return turn;
}

export async function readTurns(sql: Queryable, ids: string[]): Promise<TurnRow[]> {
  return ids.length === 0 ? [] : sql<TurnRow[]>`select * from turns where id = any(${ids}::text[])`;
}

/** For a trace: a writer's latest turns, oldest first, and when one can next be claimed. */
export async function readRecentTurns(sql: Queryable, conversation: Id<"conv">, writer: Writer, limit: number) {
  const [turns, [state]] = await Promise.all([
    sql<TurnRow[]>`
      select * from turns where conversation_id = ${conversation} and writer = ${writer} order by id desc limit ${limit}`,
    sql<StateRow[]>`select * from turn_states where conversation_id = ${conversation} and writer = ${writer}`,
  ]);
  return { turns: turns.toReversed(), availableAt: state?.available_at };
}

/** The conversations whose last attempt has failed. They wait for the person to write again, or for staff. */
export const withFailedTurn = (sql: Queryable, scope: Scope, now: number) => sql`
  select distinct conversation_id from turn_states where ${inScope(sql, scope)} and attempts >= 5 and available_at <= ${iso(now)}`;

type TurnFilter = PageRequest & { status?: Turn["status"]; conversation?: Id<"conv"> };

export function readTurnPage({ sql, clock }: Runtime, scope: Scope, query: TurnFilter, { pageRoom, signal }: Reader) {
  const filter = sql`
    ${query.status ? sql`and ${hasStatus(sql, query.status, clock.now())}` : sql``}
    ${query.conversation ? sql`and conversation_id = ${currentId(sql, query.conversation)}` : sql``}`;
  // A turn shows each message's words three times: as content, as its `text`, and in the turn's.
  const bulky = { pageRoom, signal, columns: sql`*`, bytes: sql`3 * bytes` };
  return readPage<TurnRow>(sql, { table: "turns", prefix: "turn", scope, filter, bulky }, query);
}
