import { requireConfig, type Settings } from "@switchboard/shared/config/config";
import { runUntilStopped } from "../running/lifetime.ts";
import type { Role } from "../running/roles.ts";
import { startRoles } from "../running/start-roles.ts";
import { checkPorts } from "../system/ports.ts";

export async function serve(role: Role, settings: Settings): Promise<void> {
  const config = requireConfig(settings);
  if (role === "api") await checkPorts([{ setting: "PORT", host: config.host, port: config.port }]);
  await runUntilStopped(config.shutdownGraceMs, async (lifetime) => {
    const runtime = await startRoles(role, [role], config, lifetime);
    runtime.log.info("ready");
  });
}
