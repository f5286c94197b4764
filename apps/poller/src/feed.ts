import type { Received } from "@switchboard/channels/channel";
import type { Channels } from "@switchboard/channels/channels";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { flagSender } from "@switchboard/shared/store/sender-status";
import { pause, persist } from "@switchboard/shared/util/async";
import type { Lease } from "./leases.ts";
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
  const stopping = new AbortController();
  const { signal } = stopping;
  let { cursor } = lease;
  let ended = false;

  async function keep(received: Received): Promise<boolean> {
    if (received.cursor === cursor) return true;
    const { inbound, ignored, unreadable } = received;
    const batch = { lease, from: cursor, to: received.cursor, inbound, receivedAt: runtime.clock.now() };
    if (!(await persist(() => store(batch), signal, warn))) return false;
    cursor = received.cursor;
    if (ignored > 0) log.debug({ ignored }, "Ignored updates that are not from a direct chat");
    if (unreadable > 0) log.warn({ unreadable }, "Set aside updates that could not be read");
    return true;
  }

  async function read() {
    const channel = channels.get(lease.channel);
    const credentials = runtime.vault.open(lease.credentials);
    for (let failures = 0; ; ) {
      const result = await channel.receive(credentials, cursor, signal);
      if (signal.aborted) return;
      if (result.kind === "unauthorized") return flagSender(runtime, channels, lease.sender_id, lease.credentials);
      if (result.kind === "received") {
        failures = 0;
        if (!(await keep(result))) return;
      } else {
        warn(result.reason);
        await pause(result.waitMs ?? Math.min(100 * 2 ** failures++, MAX_BACKOFF_MS), signal);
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
