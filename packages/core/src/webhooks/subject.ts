import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Scope } from "@switchboard/shared/postgres/scope";
import { dropWakeUps } from "../lanes/enqueue.ts";
import { dropLanes } from "../lanes/manage.ts";
import { webhookLane } from "../lanes/names.ts";
import { findOldLogs, lockOldEvents, trimLog } from "../log/subject.ts";
import { rememberRemoved } from "../paging/pages.ts";
import { idsOf, type Subject } from "../retention/hooks.ts";
import { deleteAll, repeatBatch, walk } from "../retention/pass.ts";
import { readEndpoints } from "./endpoints.ts";

export const webhooks: Subject = {
  tables: ["webhook_endpoints", "webhook_deliveries"],
  sealed: ["secret", "previous_secret", "older_secrets"].map((column) => ({ table: "webhook_endpoints", column })),
  retain: (pass) =>
    walk(pass, { table: "apps", key: "id" }, async (apps) => {
      const logs = await pass.batch(({ sql }) => findOldLogs(sql, apps, pass.horizon));
      for (const log of logs ?? []) await repeatBatch(pass, ({ sql }) => removeOldEvents(sql, log, pass.horizon));
    }),
  async erase(tx, conversations) {
    const endpoints = conversations[0] ? await readEndpoints(tx.sql, conversations[0]) : [];
    const lanes = conversations.flatMap(({ id, app_id }) => endpoints.map((it) => webhookLane(app_id, it.id, id)));
    await dropLanes(tx, lanes);
    tx.afterCommit(() => dropWakeUps(tx.runtime, "webhook"));
  },
  removeApp: (pass, app) => deleteAll(pass, "webhook_deliveries", "app_id", [app]),
};

/** Takes old events off the start of a log, with their deliveries. Gives how many. */
async function removeOldEvents(sql: Queryable, log: Scope, horizon: string): Promise<number> {
  // A retry or replay locks its event too, so none can make a delivery pending after the next statement has looked.
  const old = await lockOldEvents(sql, log, horizon);
  const [awaited] = await sql<{ id: string | null }[]>`
    select min(event_id) as id from webhook_deliveries where event_id = any(${idsOf(old)}::text[]) and status = 'pending'`;
  // Whatever follows an event that must stay stays too: a log has no holes.
  const going = old.filter(({ id }) => !awaited?.id || id < awaited.id);
  const [first, last] = [going[0], going.at(-1)];
  if (!first || !last) return 0;
  const removed = await sql<{ id: string }[]>`
    delete from webhook_deliveries where event_id = any(${idsOf(going)}::text[]) returning id`;
  // An old id is a valid cursor by its age alone, but a replay's delivery can be young.
  await rememberRemoved(
    sql,
    log,
    idsOf(removed).filter((id) => id >= `dlv_${horizon}`),
  );
  await trimLog(sql, log, first, last);
  return going.length;
}
