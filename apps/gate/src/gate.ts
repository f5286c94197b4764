import { createChannels } from "@switchboard/channels/channels";
import { createMarkdownParser } from "@switchboard/channels/text/markdown-parser";
import { createFiles } from "@switchboard/shared/files/files";
import { startLaneWorker } from "@switchboard/shared/lanes/lane-worker";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { joinWorkers } from "@switchboard/shared/runtime/worker";
import { startTraceNotes } from "@switchboard/shared/store/trace-notes";
import { createAnswerer } from "./answers.ts";
import { createBuckets } from "./buckets.ts";
import { startIntake } from "./intake/intake.ts";
import { createPacer } from "./pacer.ts";
import { startRetention } from "./retention/retention.ts";
import { createSendHandler } from "./sending/handler.ts";
import type { Gate } from "./services.ts";
import { expireSetAside, madeCall } from "./set-aside.ts";
import { watchThrottles } from "./starts/throttle.ts";
import { startScheduler } from "./timing/scheduler.ts";
import { watchWindows } from "./window-notices.ts";

/** The gate judges commands into send lanes, and works those lanes. Nothing else sends to a channel. */
export async function startGate(runtime: Runtime): Promise<Role> {
  const worker = await joinWorkers(runtime, "gate");
  const markdown = createMarkdownParser({ onCrash: warnSparingly(runtime.log, "The markdown parser crashed") });
  const pacer = createPacer(runtime);
  const gate: Gate = {
    runtime,
    channels: createChannels(runtime.config),
    buckets: createBuckets(runtime),
    pacer,
    files: createFiles(runtime),
    notes: startTraceNotes(runtime),
    scheduler: startScheduler(runtime, pacer),
    parseMarkdown: (source) => markdown.parse(source),
    warn: warnSparingly(runtime.log, "A call to a channel could not be made; it will be tried again"),
    answer: createAnswerer(runtime.redis),
  };
  const sendLanes = startLaneWorker(runtime, worker, { ...createSendHandler(gate), madeCall });
  const roles = [
    startIntake(gate, sendLanes, worker),
    gate.scheduler,
    sendLanes,
    watchThrottles(runtime, gate.channels),
    watchWindows(runtime),
    startRetention(runtime),
    expireSetAside(runtime),
  ];
  return {
    async stop() {
      await Promise.all(roles.map((role) => role.stop()));
      await Promise.all([
        worker.leave(),
        gate.notes.stop(),
        gate.channels.close(),
        gate.files.close(),
        markdown.close(),
      ]);
    },
  };
}
