import { connectToGate } from "@switchboard/core/commands/client";
import { startLaneWorker } from "@switchboard/core/lanes/lane-worker";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { joinWorkers } from "@switchboard/shared/runtime/worker";
import { createGuardedAgent } from "./guarded-agent.ts";
import { createDeliveryHandler } from "./handler.ts";

/** The dispatcher works the webhook lanes: one per endpoint and conversation. */
export async function startDispatcher(runtime: Runtime): Promise<Role> {
  const gate = await connectToGate(runtime);
  const worker = await joinWorkers(runtime, "dispatcher");
  const agent = createGuardedAgent(runtime.config.webhookAllowPrivate);
  const lanes = startLaneWorker(runtime, worker, createDeliveryHandler(runtime, agent, gate));
  return {
    async stop() {
      await lanes.stop();
      gate.close();
      await Promise.all([worker.leave(), agent.destroy()]);
    },
  };
}
