import type { Received } from "@switchboard/channels/channel";
import type { Channels } from "@switchboard/channels/channels";
import type { Sender } from "@switchboard/shared/contract/resources";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { isDataFault, json } from "@switchboard/shared/store/database";
import { flagSender } from "@switchboard/shared/store/sender-status";
import { pause, persist } from "@switchboard/shared/util/async";
import { FeedHealth } from "./feed-health.ts";
import type { Lease } from "./leases.ts";
import { pollerMetrics } from "./metrics.ts";
import type { Batch } from "./store/store.ts";

export interface Feed {
  lease: Lease;
  hasEnded(): boolean;
  stop(): Promise<void>;
}

interface Poller {
  runtime: Runtime;
  channels: Channels;
  /** Gives false, having stored nothing, if the lease or the cursor is no longer the current one. */
  store(batch: Batch): Promise<boolean>;
}

const MAX_BACKOFF_MS = 10_000;

/** Reads one sender. Updates are confirmed to the channel only by the next poll, after they are committed. */
export function startFeed({ runtime, channels, store }: Poller, lease: Lease): Feed {
  const log = runtime.log.child({ sender: lease.sender_id });
  const warn = warnSparingly(log, "This sender's updates cannot be read or stored; trying again");
  const metrics = pollerMetrics(runtime);
  const stopping = new AbortController();
  const { signal } = stopping;
  let { cursor } = lease;
  let shown = lease.problem ?? undefined;
  let ended = false;

  /** Gives nothing if Postgres refuses the data itself. */
  function tryToStore(batch: Batch): Promise<boolean | undefined> {
    return persist(
      () => store(batch).catch((error) => (isDataFault(error) ? undefined : Promise.reject(error))),
      signal,
      warn,
    );
  }

  /** One update that cannot be stored must not hold up the bot. The cursor moves last. */
  async function storeSingly(batch: Batch, setAside: Batch["inbound"]): Promise<boolean> {
    for (const one of batch.inbound) {
      const stored = await tryToStore({ ...batch, to: batch.from, inbound: [one] });
      if (stored === false) return false;
      if (stored) continue;
      setAside.push(one);
      log.error({ kind: one.kind }, "Set aside an update that could not be stored");
    }
    return (await tryToStore({ ...batch, inbound: [] })) ?? false;
  }

  async function keep(received: Received): Promise<boolean> {
    if (received.cursor === cursor) return true;
    const { inbound, ignored, unreadable } = received;
    const batch = { lease, from: cursor, to: received.cursor, inbound, receivedAt: runtime.clock.now() };
    const setAside: Batch["inbound"] = [];
    if (!((await tryToStore(batch)) ?? (await storeSingly(batch, setAside)))) return false;
    metrics.kept(received, setAside.length, batch.receivedAt);
    cursor = received.cursor;
    if (ignored > 0) log.info({ ignored }, "Ignored updates that are not from a direct chat");
    if (unreadable > 0) log.warn({ unreadable }, "Set aside updates that could not be read");
    return true;
  }

  async function show(problem: Sender["problem"]) {
    if (problem === shown) return;
    const { sql } = runtime;
    await sql`update senders set problem = ${json(sql, problem)} where id = ${lease.sender_id}`.then(() => {
      shown = problem;
    }, warn);
  }

  async function read() {
    const channel = channels.get(lease.channel);
    const credentials = runtime.vault.open(lease.credentials);
    const health = new FeedHealth(shown);
    for (;;) {
      // A short poll shows sooner that an outage is over.
      const waitSeconds = health.failuresInARow > 0 ? 1 : runtime.tempo.pollSeconds;
      const result = await channel.receive(credentials, { cursor, waitSeconds }, signal);
      if (signal.aborted) return;
      metrics.polled(lease.channel, result);
      if (result.kind === "unauthorized") return flagSender(runtime, channels, lease.sender_id, lease.credentials);
      if (result.kind === "received") {
        if (!(await keep(result))) return;
        void channel.acknowledge?.(credentials, result.inbound, signal);
        health.succeeded(runtime.clock.now());
        await show(health.problem);
      } else {
        warn(result.reason);
        health.failed(result, runtime.clock.now());
        await show(health.problem);
        await pause(result.waitMs ?? Math.min(50 * 2 ** health.failuresInARow, MAX_BACKOFF_MS), signal);
      }
    }
  }

  const reading = read()
    .catch((error) => signal.aborted || warn(error))
    .then(() => {
      ended = true;
    });

  return {
    lease,
    hasEnded: () => ended,
    stop() {
      stopping.abort();
      return reading;
    },
  };
}
