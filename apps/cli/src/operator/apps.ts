import { createChannels } from "@switchboard/channels/channels";
import { type AppRow, createAccount, createApp, findApp, listAllApps, toApp } from "@switchboard/core/access/apps";
import { COMMAND_LINE } from "@switchboard/core/access/audit";
import { createKey } from "@switchboard/core/access/keys";
import { setAppStatus } from "@switchboard/core/lifecycle/apps";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { isEmail } from "@switchboard/shared/config/sign-in";
import { countCodePoints } from "@switchboard/shared/contract/text";
import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";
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
    const keyFor = async (livemode: boolean) =>
      (await createKey(tx, { app_id: app.id, livemode }, { actor: COMMAND_LINE })).key;
    return { app: toApp(app), test_key: await keyFor(false), live_key: await keyFor(true) };
  });
}

export async function create(options: OutputOptions & { name: string; owner?: string }): Promise<void> {
  const name = options.name.trim();
  const owner = options.owner?.trim().toLowerCase();
  if (!name || countCodePoints(name) > 80) throw new SetupError("--name is not valid: give 1 to 80 characters.");
  if (owner !== undefined && !isEmail(owner)) throw new SetupError("--owner is not valid: give an email address.");
  const [created, baseUrl] = await withRuntime(
    async (runtime) => [await createAppWithKeys(runtime, name, owner), runtime.config.baseUrl] as const,
  );
  print(options, created, [
    `Created ${name} (${created.app.id}). Its keys are shown only now:`,
    `  test key  ${created.test_key}`,
    `  live key  ${created.live_key}`,
    `${owner ?? "An operator"} can open it at ${baseUrl}/admin/apps/${created.app.id}/test`,
  ]);
}

export async function list(options: OutputOptions): Promise<void> {
  const apps = await withRuntime(({ sql }) => listAllApps(sql));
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
