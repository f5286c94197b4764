import { join } from "node:path";
import { requireConfig, type Settings } from "@switchboard/shared/config/config";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { openRuntime, type Runtime } from "@switchboard/shared/runtime/runtime";
import { withPrivateServers } from "../settings/data-dir.ts";
import { readSettings } from "../settings/read-settings.ts";
import { readIfPresent } from "../system/files.ts";

/** Runs an operator's command against the servers in the settings, or those of the `up` running in this folder. */
export async function withRuntime<T>(work: (runtime: Runtime) => Promise<T>): Promise<T> {
  const settings: Settings = await withPrivateServers(await readSettings());
  if (!settings.databaseUrl) {
    throw new SetupError(
      "No service was found: start `switchboard up` in this folder, or set DATABASE_URL and REDIS_URL.",
    );
  }
  const secretKey = settings.secretKey ?? (await readIfPresent(join(settings.dataDir, "secret-key")))?.trim();
  // Standard output carries the command's result alone.
  const runtime = await openRuntime(requireConfig({ ...settings, secretKey, logLevel: "silent" }), { name: "cli" });
  try {
    return await work(runtime);
  } finally {
    await runtime.close();
  }
}
