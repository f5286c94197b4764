import { createKey, keysOf, revokeKey, toApiKey } from "@switchboard/core/access/keys";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { transact } from "@switchboard/shared/runtime/transaction";
import { getApp } from "./apps.ts";
import { type OutputOptions, print } from "./output.ts";
import { withRuntime } from "./with-runtime.ts";

export async function create(options: OutputOptions & { app: string; mode: "test" | "live" }): Promise<void> {
  const { key, row } = await withRuntime((runtime) =>
    transact(runtime, async (tx) => {
      const app = await getApp(tx.sql, options.app);
      return createKey(tx, { app_id: app.id, livemode: options.mode === "live" });
    }),
  );
  print(options, { key, api_key: toApiKey(row) }, [`Created ${row.id}. The key is shown only now:`, `  ${key}`]);
}

export async function list(options: OutputOptions & { app: string }): Promise<void> {
  const keys = await withRuntime(async ({ sql }) => {
    const app = await getApp(sql, options.app);
    return keysOf(sql, app.id);
  });
  const data = keys.map(toApiKey);
  const lines = data.map(({ id, mode, last4, created_at }) => `${id}  ${mode}  …${last4}  ${created_at}`);
  print(options, { data }, lines.length > 0 ? lines : ["This app has no keys."]);
}

/** Takes the key itself too, since a leaked key is usually all that one has. */
export async function revoke(idOrKey: string, options: OutputOptions): Promise<void> {
  const row = await withRuntime((runtime) => transact(runtime, (tx) => revokeKey(tx, idOrKey.trim())));
  if (!row) throw new SetupError("There is no such key: `switchboard keys list --app ID` shows an app's keys.");
  print(options, toApiKey(row), [`Revoked ${row.id}. It stops working within 5 seconds.`]);
}
