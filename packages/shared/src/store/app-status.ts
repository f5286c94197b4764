import { hurryLanes } from "../lanes/steer.ts";
import { append } from "../log/append.ts";
import type { AppRow } from "./apps.ts";
import { banSender } from "./connect-sender.ts";
import type { Queryable } from "./database.ts";
import type { Links, SenderRow } from "./senders.ts";
import type { Transaction } from "./transaction.ts";

/** A deleted app is never found. */
export async function findApp(sql: Queryable, id: string): Promise<AppRow | undefined> {
  const [app] = await sql<AppRow[]>`select * from apps where id = ${id} and status <> 'deleted'`;
  return app;
}

/** Suspends, resumes or deletes an app. Gives nothing if there is none, since deletion is for good. */
export async function setAppStatus(tx: Transaction, links: Links, id: string, status: AppRow["status"]) {
  const [app] = await tx.sql<AppRow[]>`
    update apps set status = ${status} where id = ${id} and status <> 'deleted' returning *`;
  if (app?.status === "deleted") await disconnectEverything(tx, links, app);
  // What it had queued has waited out the suspension.
  if (app?.status === "active") await hurryLanes(tx, { sendsOf: app.id });
  return app;
}

/** Nothing reaches a deleted app, and nothing it had queued leaves. */
async function disconnectEverything(tx: Transaction, links: Links, app: AppRow): Promise<void> {
  const { sql } = tx;
  const senders = await sql<SenderRow[]>`
    select * from senders where app_id = ${app.id} and status <> 'banned' order by id for no key update`;
  const events = [];
  for (const sender of senders) events.push(...(await banSender(tx, links, sender, "app_deleted")).events);
  await sql`delete from memberships where app_id = ${app.id}`;
  await sql`delete from webhook_endpoints where app_id = ${app.id}`;
  await append(tx, events);
}
