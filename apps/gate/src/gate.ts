import { createChannels } from "@switchboard/channels/channels";
import { startLaneWorker } from "@switchboard/shared/lanes/lane-worker";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { joinWorkers } from "@switchboard/shared/runtime/worker";
import { createBuckets } from "./buckets.ts";
import { startIntake } from "./intake/intake.ts";
import { createSendHandler } from "./sending/handler.ts";
import { watchThrottles } from "./starts/throttle.ts";

/** The gate judges commands into send lanes, and works those lanes. Nothing else sends to a channel. */
export async function startGate(runtime: Runtime): Promise<Role> {
  const worker = await joinWorkers(runtime, "gate");
  const channels = createChannels(runtime.config);
  const buckets = createBuckets(runtime);
  const intake = startIntake({ runtime, channels, buckets });
  const lanes = startLaneWorker(runtime, worker, createSendHandler(runtime, channels, buckets));
  const throttles = watchThrottles(runtime, channels);
  return {
    async stop() {
      await Promise.all([intake.stop(), lanes.stop(), throttles.stop()]);
      await Promise.all([worker.leave(), channels.close()]);
    },
  };
}
