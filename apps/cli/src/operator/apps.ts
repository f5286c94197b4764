import { createChannels } from "@switchboard/channels/channels";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { countCodePoints } from "@switchboard/shared/contract/text";
import { append } from "@switchboard/shared/log/append";
import { type AppRow, createAccount, createApp, createKey, toApp } from "@switchboard/shared/store/apps";
import { banSender } from "@switchboard/shared/store/connect-sender";
import type { Queryable } from "@switchboard/shared/store/database";
import type { SenderRow } from "@switchboard/shared/store/senders";
import { type Transaction, transact } from "@switchboard/shared/store/transaction";
import { type OutputOptions, print } from "./output.ts";
import { withRuntime } from "./with-runtime.ts";

export async function getApp(sql: Queryable, id: string): Promise<AppRow> {
  const [app] = await sql<AppRow[]>`select * from apps where id = ${id.trim()} and status <> 'deleted'`;
  if (!app) throw new SetupError("There is no app with that id: `switchboard apps list` shows them.");
  return app;
}

const describe = (app: AppRow) => ({ ...toApp(app), status: app.status });

export async function create(options: OutputOptions & { name: string; owner?: string }): Promise<void> {
  const name = options.name.trim();
  const owner = options.owner?.trim().toLowerCase();
  if (!name || countCodePoints(name) > 80) throw new SetupError("--name is not valid: give 1 to 80 characters.");
  if (owner !== undefined && !/^[^\s@]+@[^\s@]+$/.test(owner)) {
    throw new SetupError("--owner is not valid: give an email address.");
  }
  const created = await withRuntime((runtime) =>
    transact(runtime, async (tx) => {
      const app = await createApp(tx, { account: (await createAccount(tx, owner ?? name, owner)).id, name });
      const keyFor = async (livemode: boolean) => (await createKey(tx, { app_id: app.id, livemode })).key;
      return { app: toApp(app), test_key: await keyFor(false), live_key: await keyFor(true) };
    }),
  );
  print(options, created, [
    `Created ${name} (${created.app.id}). Its keys are shown only now:`,
    `  test key  ${created.test_key}`,
    `  live key  ${created.live_key}`,
  ]);
}

export async function list(options: OutputOptions): Promise<void> {
  const apps = await withRuntime(
    ({ sql }) => sql<AppRow[]>`select * from apps where status <> 'deleted' order by id desc`,
  );
  const lines = apps.map(({ id, status, allowance_id, name }) =>
    [id, status.padEnd(9), allowance_id ? "sandbox " : "operator", name].join("  "),
  );
  print(options, { data: apps.map(describe) }, lines.length > 0 ? lines : ["There are no apps yet."]);
}

export async function setStatus(id: string, status: AppRow["status"], options: OutputOptions): Promise<void> {
  const app = await withRuntime((runtime) =>
    transact(runtime, async (tx) => {
      const found = await getApp(tx.sql, id);
      await tx.sql`update apps set status = ${status} where id = ${found.id}`;
      if (status === "deleted") await disconnectEverything(tx, found);
      return { ...found, status };
    }),
  );
  print(options, describe(app), [`${app.name} (${app.id}) is ${status}.`]);
}

/** Nothing reaches a deleted app, and nothing it had queued leaves. */
async function disconnectEverything(tx: Transaction, app: AppRow): Promise<void> {
  const { sql } = tx;
  const channels = createChannels(tx.runtime.config);
  const senders = await sql<SenderRow[]>`
    select * from senders where app_id = ${app.id} and status <> 'banned' order by id for no key update`;
  const events = [];
  for (const sender of senders) events.push(...(await banSender(tx, channels, sender, "app_deleted")).events);
  await sql`delete from memberships where app_id = ${app.id}`;
  await sql`delete from webhook_endpoints where app_id = ${app.id}`;
  await append(tx, events);
  await channels.close();
}
