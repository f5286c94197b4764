import type { Queryable } from "@switchboard/shared/postgres/database";
import { callFunction } from "@switchboard/shared/postgres/functions";
import type { Scope } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";
import { MAX_WINDOWS, TURN_LIMIT } from "../webhooks/merging.ts";
import type { TurnRow } from "./rows.ts";
import type { Terms } from "./state.ts";
import { saveStates } from "./store.ts";
import { type Found, spanOf, type Unanswered, withStates } from "./unanswered.ts";

/** When to look again at a conversation whose last answer is being sent, or whose next message is being downloaded. */
export const RECHECK_MS = 200;

/** Which conversations a claim would take. */
export interface Wanted extends Scope {
  merge_window_ms: number;
  on_start: boolean;
}

export interface Claimed {
  turns: TurnRow[];
  /** The limit was reached, so more may be ready. */
  isFull: boolean;
  /** When to claim again, if anything else waits: when a merge window, a lease or a delay ends. */
  nextAt?: number;
}

/** Opens turns for up to `limit` of the conversations that have waited longest. */
export async function claimTurns(runtime: Runtime, wanted: Wanted, terms: Terms, limit: number): Promise<Claimed> {
  const { app_id, livemode, on_start, merge_window_ms } = wanted;
  const { now, turns, findNext } = await transact(runtime, async (tx) => {
    const which = [app_id, livemode, on_start, merge_window_ms, MAX_WINDOWS * merge_window_ms, iso(tx.now)];
    const locked = withStates(await tx.write<Found[]>("lock_waiting", ...which, limit, TURN_LIMIT.messages)(), tx.now);
    const turns = locked.flatMap((it) => openTurn(it, terms) ?? []);
    saveStates(
      tx,
      locked.map(({ state }) => state),
    );
    // It travels with the commit.
    const findNext = locked.length < limit && tx.write<Date | null>("next_claimable", ...which);
    return { now: tx.now, turns, findNext };
  });
  if (!findNext) return { turns, isFull: true };
  const next = await findNext();
  // One that is due already was locked by another, who may yet roll back.
  const nextAt = next ? (next.getTime() > now ? next.getTime() : now + RECHECK_MS) : undefined;
  return { turns, isFull: false, nextAt };
}

function openTurn(unanswered: Unanswered, terms: Terms): TurnRow | undefined {
  const { state, with_staff, downloading, dropped_as } = unanswered;
  if (with_staff) return void state.rest();
  if (downloading || dropped_as === "undecided") return void state.postpone(RECHECK_MS);
  const { span, stands } = spanOf(unanswered);
  if (stands || state.row.reason === "started") return state.open(span, terms);
  // All were taken back. Past a turn's limit, others may follow.
  if (span.messages.length > 0) state.row.answered_to = span.last_event;
  if (span.messages.length === 0 || span.messages.at(-1) === span.latest_message) state.rest();
  return undefined;
}

/** Which of these claims, by index, may have a turn waiting. It finds what no wake-up announced, in one query. */
export function findClaimable(sql: Queryable, claims: Wanted[], now: number): Promise<number[]> {
  return callFunction(
    sql,
    "find_claimable",
    claims.map((claim, index) => ({ ...claim, index })),
    iso(now),
  );
}
