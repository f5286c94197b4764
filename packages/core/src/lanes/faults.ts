import { SECOND } from "@switchboard/shared/contract/limits";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { codeOf, isOutage, json } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import { WrongKeyError } from "@switchboard/shared/runtime/secrets";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { ClaimedItem } from "./claim.ts";
import { atOnce } from "./enqueue.ts";
import { type Settled, settle } from "./settle.ts";

/** How often work may meet a fault of its own before it is set aside. */
export const MAX_TRIES = 5;

/** False for what would stop any work alike: an outage, a wait for a lock, or a setting that this worker lacks. */
export function countsAsTry(error: unknown): boolean {
  if (isOutage(error) || error instanceof WrongKeyError) return false;
  if (error instanceof ServiceError) return error.refusal.type !== "not_implemented";
  // Postgres refused the log-in, or rolled back for another transaction's sake.
  return !/^(28...|3D000|40001)$/.test(codeOf(error));
}

/** What is stored of a fault. Its message is only logged, since it may quote what a person wrote. */
export const causeOf = (error: unknown) =>
  `${error instanceof Error ? error.name : "Error"} ${codeOf(error)}`.trim().slice(0, 100);

export interface Fault<Item, Outcome> {
  head: ClaimedItem<Item>;
  error: unknown;
  /** What is to be recorded of this try all the same. */
  outcome?: Outcome;
  /** The item may have been acted on, with no record of it. */
  inDoubt: boolean;
  /** The worker has had all its tries already. */
  isLast?: boolean;
}

interface Recorder<Item, Outcome> {
  record(tx: Transaction, outcomes: Outcome[]): Promise<void>;
  setAside?(tx: Transaction, item: Item): Promise<void>;
}

/** Counts a try and lets the lane rest. After the last, the item moves to `set_aside` and the lane goes on. */
export async function settleFault<Item, Outcome>(
  tx: Transaction,
  fault: Fault<Item, Outcome>,
  recorder: Recorder<Item, Outcome> | undefined,
): Promise<Settled<Item>> {
  const { sql, now } = tx;
  const { head, outcome } = fault;
  const thisItem = () => sql`name = ${head.lane.name} and position = ${head.position}`;
  const [counted] = await sql<{ faults: number }[]>`select faults from lanes where ${thisItem()}`;
  const tries = (counted?.faults ?? 0) + 1;
  const finished = fault.isLast === true || tries >= MAX_TRIES;
  const releaseUntil = finished ? atOnce(now) : now + SECOND * 2 ** tries;
  const settlement = { head, outcome: fault, finished, releaseUntil, interrupted: fault.inDoubt };
  const results = await settle(tx, [settlement], async () => {
    if (outcome !== undefined) await recorder?.record(tx, [outcome]);
    if (!finished) return void (await sql`update lanes set faults = ${tries} where ${thisItem()}`);
    await keep(tx, fault);
    await recorder?.setAside?.(tx, head.item);
    tx.afterCommit(async () => tx.runtime.log.error({ lane: head.lane.name }, "Set aside a lane's item"));
  });
  const [settled = {}] = await results();
  return settled;
}

/** Whatever in an item names a message or a person. It may be damaged, so nothing is taken for granted. */
interface Clues {
  message?: string;
  change?: { message?: string };
  notice?: { recipient?: string };
}

async function keep<Item>({ sql, now }: Transaction, { head, error, inDoubt }: Fault<Item, unknown>): Promise<void> {
  const { name, kind, app_id, target } = head.lane;
  const item = head.item as Clues | string | null;
  const clues: Clues = typeof item === "string" ? { message: item } : (item ?? {});
  const subject = clues.message ?? clues.change?.message ?? null;
  await sql`
    insert into set_aside (kind, app_id, conversation_id, sender_id, recipient, subject, lane, item, in_doubt, cause, created_at)
    values (${kind}, (select id from apps where id = ${app_id}),
      (select id from conversations where id = ${name.split("/")[0] ?? ""}),
      (select id from senders where id = ${target.split("/")[0] ?? ""}), ${clues.notice?.recipient ?? null}, ${subject},
      ${json(sql, { name, kind, app_id, target })}, ${JSON.stringify(item)}, ${inDoubt}, ${causeOf(error)}, ${iso(now)})`;
}
