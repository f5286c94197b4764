import { createChannels } from "@switchboard/channels/channels";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { countCodePoints } from "@switchboard/shared/contract/text";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { findApp, setAppStatus } from "@switchboard/shared/store/app-status";
import { type AppRow, createAccount, createApp, createKey, toApp } from "@switchboard/shared/store/apps";
import type { Queryable } from "@switchboard/shared/store/database";
import { transact } from "@switchboard/shared/store/transaction";
import { type OutputOptions, print } from "./output.ts";
import { withRuntime } from "./with-runtime.ts";

const noSuchApp = () => new SetupError("There is no app with that id: `switchboard apps list` shows them.");

export async function getApp(sql: Queryable, id: string): Promise<AppRow> {
  const app = await findApp(sql, id.trim());
  if (!app) throw noSuchApp();
  return app;
}

const describe = (app: AppRow) => ({ ...toApp(app), status: app.status });

export function createAppWithKeys(runtime: Runtime, name: string, owner?: string) {
  return transact(runtime, async (tx) => {
    const app = await createApp(tx, { account: (await createAccount(tx, owner ?? name, owner)).id, name });
    const keyFor = async (livemode: boolean) => (await createKey(tx, { app_id: app.id, livemode })).key;
    return { app: toApp(app), test_key: await keyFor(false), live_key: await keyFor(true) };
  });
}

export async function create(options: OutputOptions & { name: string; owner?: string }): Promise<void> {
  const name = options.name.trim();
  const owner = options.owner?.trim().toLowerCase();
  if (!name || countCodePoints(name) > 80) throw new SetupError("--name is not valid: give 1 to 80 characters.");
  if (owner !== undefined && !/^[^\s@]+@[^\s@]+$/.test(owner)) {
    throw new SetupError("--owner is not valid: give an email address.");
  }
  const created = await withRuntime((runtime) => createAppWithKeys(runtime, name, owner));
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
  const app = await withRuntime((runtime) => {
    const channels = createChannels(runtime.config);
    return transact(runtime, (tx) => setAppStatus(tx, channels, id.trim(), status)).finally(() => channels.close());
  });
  if (!app) throw noSuchApp();
  print(options, describe(app), [`${app.name} (${app.id}) is ${status}.`]);
}
