import type { Poll, Received } from "@switchboard/channels/channel";
import type { Channels } from "@switchboard/channels/channels";
import { readKnownChats } from "@switchboard/core/conversations/conversations";
import type { Batch } from "@switchboard/core/inbound/store";
import { causeOf, countsAsTry, MAX_TRIES } from "@switchboard/core/lanes/faults";
import { endRetry, type Retry, setUpdateAside } from "@switchboard/core/lanes/set-aside";
import { hasJoinedAnotherApp } from "@switchboard/core/people/memberships";
import { cursorCopy, type FeedLease } from "@switchboard/core/senders/feeds";
import { PUSHED_PAGE, type PushedRow, readPushed } from "@switchboard/core/senders/pushed";
import { flagSender, setProblem } from "@switchboard/core/senders/status";
import { DAY } from "@switchboard/shared/contract/limits";
import type { Sender } from "@switchboard/shared/contract/resources";
import { isDataFault } from "@switchboard/shared/postgres/database";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { pause, persist } from "@switchboard/shared/util/async";
import PQueue from "p-queue";
import { FeedHealth } from "./feed-health.ts";
import { pollerMetrics } from "./metrics.ts";
import { type OpenSource, openSource } from "./sources.ts";
import { type Kept, NO_UPDATES, oneByOne, recipientOf, type Updates, updatesOf } from "./updates.ts";
import { startUpkeep } from "./upkeep.ts";
import { WakeSignal } from "./wake-signal.ts";

export interface Feed {
  lease: FeedLease;
  hasEnded(): boolean;
  /** Tries once more an update that was set aside. */
  retry(update: Retry): Promise<void>;
  stop(): Promise<void>;
}

interface Poller {
  runtime: Runtime;
  channels: Channels;
  /** The feeds that a vendor's webhook can wake, by sender. */
  wakeSignals: Map<string, WakeSignal>;
  /** Gives false, having stored nothing, if the lease or the cursor is no longer the current one. */
  store(batch: Batch): Promise<boolean>;
}

const COPY_LASTS_MS = 30 * DAY;
const UNREADABLE = "unreadable";
const MAX_BACKOFF_MS = 10_000;
/** A poll after an empty one is this much longer, since renewing polls is all that an idle sender costs. */
const QUIET_POLLS = 2;

/** Reads one sender. Updates are confirmed to the channel only by the next poll, after they are committed. */
export function startFeed({ runtime, channels, wakeSignals, store }: Poller, lease: FeedLease): Feed {
  const log = runtime.log.child({ sender: lease.sender_id });
  const warn = warnSparingly(log, "This sender's updates cannot be read or stored; trying again");
  const metrics = pollerMetrics(runtime);
  const stopping = new AbortController();
  const { signal } = stopping;
  let { cursor } = lease;
  let shown = lease.problem ?? undefined;
  let ended = false;
  const channel = channels.get(lease.channel);
  const wakeSignal = new WakeSignal();
  if (channel.hooks) wakeSignals.set(lease.sender_id, wakeSignal);
  const upkeep = startUpkeep(runtime, channels, lease, signal);

  // A poll and a retry both go by the cursor, so they take turns.
  const storing = new PQueue({ concurrency: 1 });

  /** Waits out outages. Gives the cause of a fault that is the batch's own, once it has had its tries. */
  async function tryToStore(batch: Batch, maxTries = MAX_TRIES): Promise<boolean | { cause: string }> {
    let tries = 0;
    function judge(error: unknown) {
      if (!countsAsTry(error) || (++tries < maxTries && !isDataFault(error))) throw error;
      log.error({ err: error }, "Updates could not be stored");
      return { cause: causeOf(error) };
    }
    return persist(() => store(batch).catch(judge), signal, warn);
  }

  async function keepAside(kept: Kept, cause: string) {
    await persist(
      () => setUpdateAside(runtime, { sender: lease.sender_id, recipient: recipientOf(kept), item: kept, cause }),
      signal,
      warn,
    );
    log.error({ cause }, "Set aside an update");
  }

  /** One update that cannot be stored must not hold up the bot. The cursor moves last. */
  async function storeSingly(batch: Batch, refused: Batch["inbound"]): Promise<boolean> {
    for (const one of oneByOne(batch)) {
      const stored = await tryToStore({ ...batch, ...one, to: batch.from, pushed: [] });
      if (stored === false) return false;
      if (stored === true) continue;
      await keepAside(one, stored.cause);
      refused.push(...one.inbound);
    }
    return (await tryToStore({ ...batch, ...NO_UPDATES })) === true;
  }

  /** Gives why the update stays set aside, if it does. */
  async function tryAgain(update: Retry): Promise<string | undefined> {
    const kept: Kept = JSON.parse(update.item);
    const receivedAt = update.created_at.getTime();
    let updates: Updates;
    let isWhole = true;
    if ("inbound" in kept) updates = kept;
    else {
      const received = channel.reread?.(runtime.vault.open(lease.credentials), kept.unread, receivedAt);
      if (!received) return UNREADABLE;
      updates = updatesOf(received);
      isWhole = received.unreadable === 0;
    }
    if (
      await hasJoinedAnotherApp(
        runtime.sql,
        update,
        updates.inbound.map(({ person }) => person.recipient),
      )
    )
      return "the person has joined another app";
    const stored = await tryToStore({ lease, from: cursor, to: cursor, ...updates, pushed: [], receivedAt });
    if (stored === false) throw new Error("The sender's lease has moved, and its next holder retries the update");
    if (stored !== true) return stored.cause;
    return isWhole ? undefined : UNREADABLE;
  }

  /** A stored webhook that makes the channel throw every time is set aside, and the poll is made without it. */
  async function receive(source: OpenSource, poll: Omit<Poll, "pushed">, rows: PushedRow[]) {
    const ask = (some: PushedRow[], waitSeconds = poll.waitSeconds) =>
      source.next({ ...poll, waitSeconds, pushed: some.map(({ payload }) => payload) });
    try {
      return await ask(rows);
    } catch (error) {
      if (rows.length === 0 || !countsAsTry(error)) throw error;
      // If this throws too, the webhooks are not at fault.
      await ask([], 0);
      const readable: PushedRow[] = [];
      for (const row of rows) {
        await ask([row], 0).then(
          () => readable.push(row),
          (fault) => (countsAsTry(fault) ? keepAside({ unread: row.payload }, causeOf(fault)) : Promise.reject(fault)),
        );
      }
      return ask(readable);
    }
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
    const refused: Batch["inbound"] = [];
    for (const unread of received.unread ?? []) await keepAside({ unread }, UNREADABLE);
    const stored = await tryToStore(batch, 1);
    if (!(typeof stored === "boolean" ? stored : await storeSingly(batch, refused))) return false;
    metrics.kept(received, refused.length, batch.receivedAt);
    cursor = received.cursor;
    if (channel.skipUntil && cursor)
      runtime.redis.set(runtime.redisKey(cursorCopy(lease.sender_id)), cursor, "PX", COPY_LASTS_MS).catch(warn);
    // A decision may be about a template that was made elsewhere.
    if (news.some(({ kind }) => kind === "check_up" || kind === "template")) upkeep?.trigger();
    if (ignored > 0) log.info({ ignored }, "Ignored updates that mean nothing to the service");
    if (unreadable > 0) log.warn({ unreadable }, "Some updates could not be read");
    return true;
  }

  async function show(problem: Sender["problem"]) {
    if (problem === shown) return;
    await setProblem(runtime.sql, lease.sender_id, problem).then(() => {
      shown = problem;
    }, warn);
  }

  async function read() {
    const credentials = runtime.vault.open(lease.credentials);
    const source = openSource(channel.source, credentials, signal, () => readKnownChats(runtime.sql, lease.sender_id));
    await readFrom(source, credentials).finally(source.close);
  }

  async function readFrom(source: OpenSource, credentials: string) {
    const health = new FeedHealth(shown);
    let isQuiet = false;
    for (let mayHavePushed = channel.hooks !== undefined; !signal.aborted; ) {
      const rows = mayHavePushed ? await persist(() => readPushed(runtime.sql, lease.sender_id), signal, warn) : [];
      // A short poll shows sooner that an outage is over.
      const waitSeconds = health.failuresInARow > 0 ? 1 : runtime.timing.pollSeconds * (isQuiet ? QUIET_POLLS : 1);
      const poll = { cursor, waitSeconds, now: runtime.clock.now() };
      const result = await receive(source, poll, rows);
      if (signal.aborted) return;
      metrics.polled(lease.channel, result);
      if (result.kind === "unauthorized")
        return flagSender(runtime, channels, lease.sender_id, lease.credentials, result.reason);
      if (result.kind === "received") {
        isQuiet = result.cursor === cursor;
        if (!(await storing.add(() => keep(result, rows)))) return;
        void channel.acknowledge?.(credentials, result.inbound, signal);
        // Whatever was away may have come back changed.
        if (health.failuresInARow > 0) upkeep?.trigger();
        health.succeeded(runtime.clock.now());
        await show(health.problem);
        if (result.restMs && rows.length < PUSHED_PAGE) mayHavePushed = await wakeSignal.wait(result.restMs);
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
    async retry(update) {
      await endRetry(runtime.sql, update, await storing.add(() => tryAgain(update)));
    },
    async stop() {
      stopping.abort();
      wakeSignal.wake();
      if (wakeSignals.get(lease.sender_id) === wakeSignal) wakeSignals.delete(lease.sender_id);
      await Promise.all([reading, storing.onIdle(), upkeep?.stop()]);
    },
  };
}
