import type { Received } from "@switchboard/channels/channel";
import type { Channels } from "@switchboard/channels/channels";
import type { Sender } from "@switchboard/shared/contract/resources";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { isDataFault, json } from "@switchboard/shared/store/database";
import { flagSender } from "@switchboard/shared/store/sender-status";
import { pause, persist } from "@switchboard/shared/util/async";
import { Bell } from "./bell.ts";
import { FeedHealth } from "./feed-health.ts";
import type { Lease } from "./leases.ts";
import { pollerMetrics } from "./metrics.ts";
import { PUSHED_PAGE, type PushedRow, readPushed } from "./pushed.ts";
import type { Batch } from "./store/store.ts";
import { startUpkeep } from "./upkeep.ts";

export interface Feed {
  lease: Lease;
  hasEnded(): boolean;
  stop(): Promise<void>;
}

interface Poller {
  runtime: Runtime;
  channels: Channels;
  /** The feeds that a vendor's webhook can wake, by sender. */
  bells: Map<string, Bell>;
  /** Gives false, having stored nothing, if the lease or the cursor is no longer the current one. */
  store(batch: Batch): Promise<boolean>;
}

const MAX_BACKOFF_MS = 10_000;
/** A poll after an empty one is this much longer, since renewing polls is all that an idle sender costs. */
const QUIET_POLLS = 2;

/** Reads one sender. Updates are confirmed to the channel only by the next poll, after they are committed. */
export function startFeed({ runtime, channels, bells, store }: Poller, lease: Lease): Feed {
  const log = runtime.log.child({ sender: lease.sender_id });
  const warn = warnSparingly(log, "This sender's updates cannot be read or stored; trying again");
  const metrics = pollerMetrics(runtime);
  const stopping = new AbortController();
  const { signal } = stopping;
  let { cursor } = lease;
  let shown = lease.problem ?? undefined;
  let ended = false;
  const channel = channels.get(lease.channel);
  const bell = new Bell();
  if (channel.hooks) bells.set(lease.sender_id, bell);
  const upkeep = startUpkeep(runtime, channels, lease, signal);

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
      const stored = await tryToStore({ ...batch, to: batch.from, inbound: [one], receipts: [], news: [], pushed: [] });
      if (stored === false) return false;
      if (stored) continue;
      setAside.push(one);
      log.error({ kind: one.kind }, "Set aside an update that could not be stored");
    }
    const rest = { ...batch, inbound: [] };
    const stored = await tryToStore(rest);
    if (stored === undefined) log.error("Set aside receipts and news that could not be stored");
    return stored ?? (await tryToStore({ ...rest, receipts: [], news: [] })) ?? false;
  }

  async function keep(received: Received, rows: PushedRow[]): Promise<boolean> {
    if (received.cursor === cursor && rows.length === 0) return true;
    const { inbound, receipts = [], ignored, unreadable } = received;
    // Failures from before a sender was restored must not stop it again. If the cause remains, the next send hears it.
    const isBacklog = rows.some(({ before_restore }) => before_restore);
    const news = (received.news ?? []).filter(({ kind }) => !(isBacklog && kind === "flag"));
    const pushed = rows.map(({ position }) => position);
    const receivedAt = runtime.clock.now();
    const batch = { lease, from: cursor, to: received.cursor, inbound, receipts, news, pushed, receivedAt };
    const setAside: Batch["inbound"] = [];
    if (!((await tryToStore(batch)) ?? (await storeSingly(batch, setAside)))) return false;
    metrics.kept(received, setAside.length, batch.receivedAt);
    cursor = received.cursor;
    // A decision may be about a template that was made elsewhere.
    if (news.some(({ kind }) => kind === "check_up" || kind === "template")) upkeep?.trigger();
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
    const credentials = runtime.vault.open(lease.credentials);
    const health = new FeedHealth(shown);
    let isQuiet = false;
    for (let mayHavePushed = channel.hooks !== undefined; !signal.aborted; ) {
      const rows = mayHavePushed ? await persist(() => readPushed(runtime.sql, lease.sender_id), signal, warn) : [];
      // A short poll shows sooner that an outage is over.
      const waitSeconds = health.failuresInARow > 0 ? 1 : runtime.tempo.pollSeconds * (isQuiet ? QUIET_POLLS : 1);
      const poll = { cursor, waitSeconds, now: runtime.clock.now(), pushed: rows.map(({ payload }) => payload) };
      const result = await channel.receive(credentials, poll, signal);
      if (signal.aborted) return;
      metrics.polled(lease.channel, result);
      if (result.kind === "unauthorized")
        return flagSender(runtime, channels, lease.sender_id, lease.credentials, result.reason);
      if (result.kind === "received") {
        isQuiet = result.cursor === cursor;
        if (!(await keep(result, rows))) return;
        void channel.acknowledge?.(credentials, result.inbound, signal);
        health.succeeded(runtime.clock.now());
        await show(health.problem);
        if (result.restMs && rows.length < PUSHED_PAGE) mayHavePushed = await bell.wait(result.restMs);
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
    async stop() {
      stopping.abort();
      bell.ring();
      if (bells.get(lease.sender_id) === bell) bells.delete(lease.sender_id);
      await Promise.all([reading, upkeep?.stop()]);
    },
  };
}
