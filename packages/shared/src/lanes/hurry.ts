import { iso } from "../runtime/clock.ts";
import type { Transaction } from "../store/transaction.ts";
import { atOnce, wake } from "./enqueue.ts";
import type { Lane } from "./names.ts";

/** Makes postponed lanes due now. One that is being worked is marked, so that it is not postponed on old news. */
export async function hurry(tx: Transaction, which: { names: string[] } | { sendsOf: string }): Promise<void> {
  const { sql } = tx;
  // A sender's targets are its id, a slash and an app.
  const chosen =
    "names" in which
      ? sql`name = any(${which.names}::text[])`
      : sql`kind = 'send' and target >= ${`${which.sendsOf}/`} and target < ${`${which.sendsOf}0`}`;
  const lanes = await sql<Lane[]>`
    update lanes l set due_at = least(due_at, ${iso(atOnce(tx.now))}), hurried = owner is not null
    from (select name from lanes where ${chosen} order by name for no key update) chosen
    where l.name = chosen.name
    returning l.name, kind, app_id, target`;
  tx.afterCommit(() => wake(tx.runtime, lanes));
}
