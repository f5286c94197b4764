import { SECOND } from "@switchboard/shared/contract/limits";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import { codeOf, isOutage, json } from "@switchboard/shared/postgres/database";
import { iso } from "@switchboard/shared/runtime/clock";
import { WrongKeyError } from "@switchboard/shared/runtime/secrets";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { ClaimedItem } from "./claim.ts";
import type { LaneHandler, Step } from "./handler.ts";
import { type Settled, type Settlement, settle } from "./settle.ts";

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

export interface Fault<Item, Outcome> extends Settlement<Item, Outcome> {
  /** The worker has had all its tries already. */
  isLast?: boolean;
}

/** Counts a try and lets the lane rest. After the last, the item moves to `set_aside` and the lane goes on. */
export async function settleFault<Item, Outcome>(
  tx: Transaction,
  { head, step, isLast }: Fault<Item, Outcome>,
  recorder?: Pick<LaneHandler<Item, unknown, Outcome>, "record" | "setAside">,
): Promise<Settled<Item>> {
  const { sql, now } = tx;
  const thisItem = () => sql`name = ${head.lane.name} and position = ${head.position}`;
  const [counted] = await sql<{ faults: number }[]>`select faults from lanes where ${thisItem()}`;
  const tries = (counted?.faults ?? 0) + 1;
  const finished = isLast || tries >= MAX_TRIES;
  const counting = { outcome: step, retryAt: finished ? undefined : now + SECOND * 2 ** tries, inDoubt: step.inDoubt };
  const results = await settle(tx, [{ head, step: counting, givesWay: true }], async () => {
    if (step.outcome !== undefined) await recorder?.record(tx, [step.outcome]);
    if (!finished) return void (await sql`update lanes set faults = ${tries} where ${thisItem()}`);
    await keep(tx, head, step);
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

async function keep({ sql, now }: Transaction, head: ClaimedItem<unknown>, step: Step<unknown>): Promise<void> {
  const { name, kind, app_id, target } = head.lane;
  const item = head.item as Clues | string | null;
  const clues: Clues = typeof item === "string" ? { message: item } : (item ?? {});
  const subject = clues.message ?? clues.change?.message ?? null;
  await sql`
    insert into set_aside (kind, app_id, conversation_id, sender_id, recipient, subject, lane, item, in_doubt, cause, created_at)
    values (${kind}, (select id from apps where id = ${app_id}),
      (select id from conversations where id = ${name.split("/")[0] ?? ""}),
      (select id from senders where id = ${target.split("/")[0] ?? ""}), ${clues.notice?.recipient ?? null}, ${subject},
      ${json(sql, { name, kind, app_id, target })}, ${JSON.stringify(item)}, ${step.inDoubt ?? false}, ${causeOf(step.fault)}, ${iso(now)})`;
}
