import { dropSetAside } from "@switchboard/core/set-aside/set-aside";
import { DAY } from "@switchboard/shared/contract/limits";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import { iso } from "@switchboard/shared/runtime/clock";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/store/transaction";
import { repeat } from "@switchboard/shared/util/async";
import { MAX_QUEUED_MS } from "./sending/load.ts";

/** Whether a send lane's outcome may follow a call that reached the person. */
export function madeCall(outcome: object): boolean {
  const { refusal } = outcome as { refusal?: Refusal };
  return refusal ? refusal.channel_code === "delivery_unknown" : !("replanned" in outcome);
}

/**
 * Drops what is set aside once it is too old, or its app is deleted. A send waits no longer there than in a lane, and one
 * that may have left does not wait at all, since it can never be sent again.
 */
export function expireSetAside(runtime: Runtime): Role {
  const { sql, clock, config, tempo } = runtime;
  const warn = warnSparingly(runtime.log, "Work that is set aside could not be ended; trying again");

  async function sweep() {
    const now = clock.now();
    // `kept_days` is the RETENTION_DAYS that the gates have agreed on.
    const ended = await sql<{ id: string }[]>`
      select id from set_aside s
      where kind = 'send' and (in_doubt or created_at < ${iso(now - MAX_QUEUED_MS)})
        or created_at < ${iso(now - config.retentionDays * DAY)}
          and created_at < ${iso(now)}::timestamptz - (select kept_days from retention) * interval '1 day'
        or (select status from apps where id = s.app_id) = 'deleted'
      order by random() limit 100`;
    for (const { id } of ended) await transact(runtime, (tx) => dropSetAside(tx, id)).catch(warn);
  }
  return repeat(5 * tempo.sweepMs, sweep, warn);
}
