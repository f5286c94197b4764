import { createChannels } from "@switchboard/channels/channels";
import { createMarkdownParser } from "@switchboard/channels/text/markdown-parser";
import { createFiles } from "@switchboard/core/files/files";
import { startLaneWorker } from "@switchboard/core/lanes/lane-worker";
import { type Named, readFreshness } from "@switchboard/core/messages/latest";
import { startTraceNotes } from "@switchboard/core/trace/notes";
import { createBatcher } from "@switchboard/shared/runtime/batcher";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { transactAssuming } from "@switchboard/shared/runtime/transaction";
import { joinWorkers } from "@switchboard/shared/runtime/worker";
import { startIntake } from "./admit/commands.ts";
import { createAnswerer } from "./answers.ts";
import { startRetention } from "./background/retention.ts";
import { startScheduler } from "./background/scheduler.ts";
import { expireSetAside, watchThrottles, watchWindows } from "./background/watches.ts";
import { startBroadcasts } from "./broadcasts/runner.ts";
import { createBuckets } from "./pacing/buckets.ts";
import { createPacer } from "./pacing/pacer.ts";
import { createSendHandler } from "./send/handler.ts";
import type { Gate } from "./services.ts";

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
    readFreshness: createBatcher({
      run: (named: Named[]) => transactAssuming(runtime, (tx) => readFreshness(tx, named)),
      ownerOf: ({ conversation }) => conversation.app_id,
    }),
    answer: createAnswerer(runtime.redis),
  };
  const sendLanes = startLaneWorker(runtime, worker, createSendHandler(gate));
  const roles = [
    startIntake(gate, sendLanes, worker),
    gate.scheduler,
    sendLanes,
    startBroadcasts(gate, sendLanes, worker),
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
