import { iso } from "@switchboard/shared/runtime/clock";
import type { Transaction } from "@switchboard/shared/store/transaction";

/** For retention. Turns and their states also go with their conversation, by their foreign keys. */
export async function removeTurns({ sql }: Transaction, ids: string[]): Promise<void> {
  await sql`delete from turns where id = any(array(select id from turns where id = any(${ids}::text[]) for update skip locked))`;
}

/** After a restore: what waited in the backup may have been answered since, so it gets no turn. Gives how many did. */
export async function endWaitingTurns({ sql, now }: Transaction): Promise<number> {
  await sql`
    update turns set status = 'expired', expires_at = ${iso(now)}
    where status <> 'answered' and status = 'open' and expires_at > ${iso(now)}`;
  const ended = await sql`
    update turn_states s set waiting_since = null, burst_since = null, heard_at = null, attempts = 0, turn_id = null,
      available_at = ${iso(now)}, answered_to = (select last_id from log_heads where app_id = s.app_id and livemode = s.livemode)
    where waiting_since is not null`;
  return ended.count;
}
