import type { Id } from "@switchboard/shared/contract/ids";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import { type AppRow, storeAppStatus } from "../access/apps.ts";
import { deleteAbandoned, deleteAppRow, findDeletedApps, markEmptied } from "../access/subject.ts";
import { someConversationsOf } from "../conversations/subject.ts";
import { dropLanes, findLanes, hurryLanes } from "../lanes/manage.ts";
import { deleteLogs } from "../log/subject.ts";
import { paging } from "../paging/subject.ts";
import { deleteMembershipsOf } from "../people/memberships.ts";
import { type Pass, walk } from "../retention/pass.ts";
import { banSendersOf } from "../senders/connect.ts";
import type { Links } from "../senders/senders.ts";
import { deleteSendersOf, stopSendersOf } from "../senders/subject.ts";
import { deleteEndpointsOf } from "../webhooks/endpoints.ts";
import { publish } from "../webhooks/publish.ts";
import { webhooks } from "../webhooks/subject.ts";
import { SUBJECTS } from "./subjects.ts";

/** Suspends, resumes or deletes an app. Gives nothing if there is none, since deletion is for good. */
export async function setAppStatus(tx: Transaction, links: Links, id: string, status: AppRow["status"]) {
  const app = await storeAppStatus(tx.sql, id, status);
  // What it had queued has waited out the suspension.
  if (app?.status === "active") hurryLanes(tx, await findLanes(tx, { app: app.id }));
  if (app?.status === "deleted") {
    // Nothing reaches a deleted app, and nothing that it had queued leaves.
    const events = await banSendersOf(tx, links, app.id);
    await deleteMembershipsOf(tx.sql, app.id);
    await deleteEndpointsOf(tx.sql, app.id);
    publish(tx, events);
  }
  return app;
}

/** Deletes abandoned sandbox apps, and removes all that deleted apps own. */
function removeDeletedApps(pass: Pass): Promise<void> {
  return walk(pass, { table: "apps", key: "id" }, async (ids) => {
    await pass.batch((tx) => deleteAbandoned(tx, ids));
    for (const { id, emptied_at } of (await pass.batch((tx) => findDeletedApps(tx, ids))) ?? []) {
      if (await emptyApp(pass, id))
        await pass.batch((tx) => (emptied_at ? deleteLastRows(tx, id) : markEmptied(tx, id)));
    }
  });
}

/** False if some of its data was locked. */
async function emptyApp(pass: Pass, app: Id<"app">): Promise<boolean> {
  const disconnected = await pass.batch(async (tx) => {
    await stopSendersOf(tx.sql, app);
    for (const endpoint of await deleteEndpointsOf(tx.sql, app)) await dropLanes(tx, await findLanes(tx, { endpoint }));
    return true;
  });
  if (!disconnected) return false;
  for (;;) {
    const conversations = await pass.batch(({ sql }) => someConversationsOf(sql, app));
    if (!conversations) return false;
    if (conversations.length === 0) break;
    for (const subject of SUBJECTS)
      if ((await subject.removeConversations?.(pass, conversations)) === false) return false;
  }
  for (const subject of SUBJECTS) if ((await subject.removeApp?.(pass, app)) === false) return false;
  return true;
}

async function deleteLastRows({ sql }: Transaction, app: Id<"app">): Promise<void> {
  await deleteSendersOf(sql, app);
  await deleteLogs(sql, app);
  await deleteAppRow(sql, app);
}

/**
 * One pass of retention. `webhooks` trims the logs, and goes first because a reply is kept for as long as the event that it
 * answers. `paging` goes last, because a deleted app's cursors are forgotten once the app is gone.
 */
export const RETENTION_STEPS = [
  webhooks,
  ...SUBJECTS.filter((it) => it !== webhooks && it !== paging),
  { retain: removeDeletedApps },
  paging,
].flatMap(({ retain }) => retain ?? []);
