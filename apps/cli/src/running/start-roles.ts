import type { Config } from "@switchboard/shared/config/config";
import { refuseRestored } from "@switchboard/shared/runtime/installation";
import { refuseCopy } from "@switchboard/shared/runtime/pulse";
import { openRuntime, type Runtime } from "@switchboard/shared/runtime/runtime";
import type { Lifetime } from "./lifetime.ts";
import { ROLES, type Role } from "./roles.ts";

/** Starts the roles in order on one runtime, with the metrics port beside them. */
export async function startRoles(name: string, roles: Role[], config: Config, lifetime: Lifetime): Promise<Runtime> {
  const runtime = await openRuntime(config, { name });
  lifetime.onStop(() => runtime.close());
  await refuseRestored(runtime.sql);
  await refuseCopy(runtime);

  let started = false;
  if (config.metricsPort) {
    const { serveMetrics } = await import("./metrics.ts");
    const isReady = async () => started && !lifetime.isStopping() && (await runtime.isReady());
    const metrics = await serveMetrics(runtime, config.metricsPort, isReady);
    lifetime.onStop(() => metrics.stop());
  }

  for (const role of roles) {
    if (lifetime.isStopping()) break;
    const running = await ROLES[role](runtime);
    lifetime.onStop(() => running.stop());
  }
  started = true;
  return runtime;
}
