import { createChannels } from "@switchboard/channels/channels";
import { createFiles } from "@switchboard/core/files/files";
import { type Batch, storeBatches } from "@switchboard/core/inbound/store";
import { startLaneWorker } from "@switchboard/core/lanes/lane-worker";
import { readRetries } from "@switchboard/core/lanes/set-aside";
import { assignedSenders, assignmentDigest, releaseLeases, takeLeases } from "@switchboard/core/senders/feeds";
import { createBatcher } from "@switchboard/shared/runtime/batcher";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { transactAssuming } from "@switchboard/shared/runtime/transaction";
import { joinWorkers } from "@switchboard/shared/runtime/worker";
import { repeat } from "@switchboard/shared/util/async";
import { indexBy } from "@switchboard/shared/util/collections";
import { createDownloadHandler } from "./downloads/handler.ts";
import { type Feed, startFeed } from "./feed.ts";
import { listenForPushed } from "./pushed.ts";
import { connectSandboxSenders } from "./sandbox-senders.ts";
import type { WakeSignal } from "./wake-signal.ts";

/** The poller holds leases on senders, and turns what their channels report into messages and events. */
export async function startPoller(runtime: Runtime): Promise<Role> {
  const { sql, log, timing } = runtime;
  const channels = createChannels(runtime.config);
  try {
    await connectSandboxSenders(runtime, channels);
  } catch (error) {
    await channels.close();
    throw error;
  }
  const worker = await joinWorkers(runtime, "poller");
  const files = createFiles(runtime);
  const downloads = startLaneWorker(runtime, worker, createDownloadHandler({ runtime, channels, files }));
  const feeds = new Set<Feed>();
  const wakeSignals = new Map<string, WakeSignal>();
  const listening = listenForPushed(runtime, wakeSignals);
  const store = createBatcher({
    run: (batches: Batch[]) => transactAssuming(runtime, (tx) => storeBatches(tx, channels, batches)),
    ownerOf: ({ lease }) => lease.app_id ?? "",
    maxItems: 20,
  });

  async function drop(unwanted: Feed[]) {
    if (unwanted.length === 0) return;
    await Promise.all(unwanted.map((feed) => feed.stop()));
    await releaseLeases(
      sql,
      unwanted.map(({ lease }) => lease),
    );
    for (const feed of unwanted) feeds.delete(feed);
  }

  /** The digest under which this poller last held all that falls to it. */
  let balanced: string | undefined;

  async function rebalance() {
    const digest = await assignmentDigest(sql);
    if (digest === balanced && ![...feeds].some((feed) => feed.hasEnded())) return;
    balanced = undefined;
    const assigned = indexBy(await assignedSenders(sql, worker.id, channels.names), ({ sender_id }) => sender_id);
    await drop(
      [...feeds].filter((feed) => feed.hasEnded() || assigned.get(feed.lease.sender_id)?.token !== feed.lease.token),
    );
    for (const { lease } of feeds) assigned.delete(lease.sender_id);
    for (const lease of await takeLeases(sql, worker.id, [...assigned.keys()])) {
      feeds.add(startFeed({ runtime, channels, wakeSignals, store }, lease));
    }
    if (assigned.size === 0) balanced = digest;
  }

  async function retrySetAside() {
    if (feeds.size === 0) return;
    const bySender = indexBy([...feeds], ({ lease }) => lease.sender_id);
    for (const update of await readRetries(sql, [...bySender.keys()])) {
      await bySender.get(update.sender_id)?.retry(update).catch(warnOfRetry);
    }
  }

  const warnOfRetry = warnSparingly(log, "An update that was set aside could not be retried; trying again");
  const retrying = repeat(timing.sweepMs, retrySetAside, warnOfRetry);
  const warn = warnSparingly(log, "Leases could not be renewed; trying again");
  const rebalancing = repeat(timing.heartbeatMs, rebalance, warn);

  return {
    async stop() {
      const retried = retrying.stop();
      await rebalancing.stop();
      await drop([...feeds]).catch(warn);
      await Promise.all([retried, downloads.stop(), listening.stop()]);
      await Promise.all([worker.leave(), channels.close(), files.close()]);
    },
  };
}
