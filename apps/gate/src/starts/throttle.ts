import type { Id } from "@switchboard/shared/contract/ids";
import { HOUR } from "@switchboard/shared/contract/limits";
import { append } from "@switchboard/shared/log/append";
import { iso } from "@switchboard/shared/runtime/clock";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { statusChanged, throttle } from "@switchboard/shared/store/sender-status";
import type { Links, SenderRow } from "@switchboard/shared/store/senders";
import { type Transaction, transact } from "@switchboard/shared/store/transaction";
import { repeat } from "@switchboard/shared/util/async";
import { abuse, BLOCKS_TO_THROTTLE } from "../rules/abuse.ts";

/** Ends throttles whose time is up, and begins those that blocks call for: no send is there to do either. */
export function watchThrottles(runtime: Runtime, links: Links): Role {
  const { sql, clock } = runtime;

  async function recover(tx: Transaction) {
    const recovered = await tx.sql<SenderRow[]>`
      update senders set throttled_until = null, status_reason = case when status <> 'active' then status_reason end
      where id = any(array(select id from senders where throttled_until <= ${iso(tx.now)} for no key update skip locked))
      returning *`;
    const active = recovered.filter(({ status }) => status === "active");
    await append(
      tx,
      active.flatMap((sender) => statusChanged(sender, "throttled", "throttle_ended", links)),
    );
  }

  async function check() {
    const now = clock.now();
    const [due] = await sql`select from senders where throttled_until <= ${iso(now)} limit 1`;
    if (due) await transact(runtime, recover);

    const blocked = await sql<{ id: Id<"snd">; blocks: number }[]>`
      with recent as materialized (
        select sender_id, blocked_at from conversations where blocked_at > ${iso(now - HOUR)} and livemode)
      select s.id, count(*)::int as blocks from recent c join senders s on s.id = c.sender_id
      where s.status = 'active' and s.throttled_until is null and c.blocked_at > coalesce(s.signals_from, '-infinity')
      group by s.id having count(*) >= ${BLOCKS_TO_THROTTLE}`;
    for (const { id, blocks } of blocked) {
      const reason = abuse({ blocks });
      if (reason) await transact(runtime, async (tx) => append(tx, await throttle(tx, links, id, reason)));
    }
  }

  return repeat(runtime.tempo.sweepMs, check, warnSparingly(runtime.log, "Throttles could not be checked"));
}
