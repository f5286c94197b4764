import { requireConfig, type Settings } from "@switchboard/shared/config/config";
import { runUntilStopped } from "../running/lifetime.ts";
import type { Role } from "../running/roles.ts";
import { startRoles } from "../running/start-roles.ts";

export async function serve(role: Role, settings: Settings): Promise<void> {
  const config = requireConfig(settings);
  await runUntilStopped(config.shutdownGraceMs, async (lifetime) => {
    const runtime = await startRoles(role, [role], config, lifetime);
    runtime.log.info("ready");
  });
}
