import { COMMAND_LINE } from "@switchboard/core/access/audit";
import { createKey, keysOf, revokeKey, toApiKey } from "@switchboard/core/access/keys";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { KeyScope } from "@switchboard/shared/contract/rights";
import { transact } from "@switchboard/shared/runtime/transaction";
import { getApp } from "./apps.ts";
import { type OutputOptions, print } from "./output.ts";
import { withRuntime } from "./with-runtime.ts";

function readScopes(typed: string[]): KeyScope[] {
  const names = typed
    .join()
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const scopes = KeyScope.options.filter((scope) => names.includes(scope));
  if (scopes.length > 0 && scopes.length === new Set(names).size) return scopes;
  throw new SetupError(`--scope is not valid: choose from ${KeyScope.options.join(", ")}, with commas between them.`);
}

export async function create(
  options: OutputOptions & { app: string; mode: "test" | "live"; scope?: string[] },
): Promise<void> {
  const scopes = options.scope && readScopes(options.scope);
  const { key, row } = await withRuntime((runtime) =>
    transact(runtime, async (tx) => {
      const app = await getApp(tx.sql, options.app);
      return createKey(tx, { app_id: app.id, livemode: options.mode === "live" }, { actor: COMMAND_LINE, scopes });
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
  const lines = data.map(
    ({ id, mode, last4, scopes, created_at }) => `${id}  ${mode}  …${last4}  ${created_at}  ${scopes}`,
  );
  print(options, { data }, lines.length > 0 ? lines : ["This app has no keys."]);
}

/** Takes the key itself too, since a leaked key is usually all that one has. */
export async function revoke(idOrKey: string, options: OutputOptions): Promise<void> {
  const row = await withRuntime((runtime) => transact(runtime, (tx) => revokeKey(tx, COMMAND_LINE, idOrKey.trim())));
  if (!row) throw new SetupError("There is no such key: `switchboard keys list --app ID` shows an app's keys.");
  print(options, toApiKey(row), [`Revoked ${row.id}. It stops working within 5 seconds.`]);
}
