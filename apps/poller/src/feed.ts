import type { Poll, Received } from "@switchboard/channels/channel";
import type { Channels } from "@switchboard/channels/channels";
import { DAY } from "@switchboard/shared/contract/limits";
import type { Sender } from "@switchboard/shared/contract/resources";
import { causeOf, countsAsTry, MAX_TRIES } from "@switchboard/shared/lanes/faults";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { isDataFault, json } from "@switchboard/shared/store/database";
import { flagSender } from "@switchboard/shared/store/sender-status";
import { cursorCopy } from "@switchboard/shared/store/senders";
import { pause, persist } from "@switchboard/shared/util/async";
import { Bell } from "./bell.ts";
import { FeedHealth } from "./feed-health.ts";
import type { Lease } from "./leases.ts";
import { pollerMetrics } from "./metrics.ts";
import { PUSHED_PAGE, type PushedRow, readPushed } from "./pushed.ts";
import {
  endRetry,
  goesElsewhere,
  type Kept,
  NO_UPDATES,
  oneByOne,
  type Retry,
  setAside,
  type Updates,
  updatesOf,
} from "./set-aside.ts";
import type { Batch } from "./store/store.ts";
import { startUpkeep } from "./upkeep.ts";

export interface Feed {
  lease: Lease;
  hasEnded(): boolean;
  /** Tries once more an update that was set aside. */
  retry(update: Retry): Promise<void>;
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

const COPY_LASTS_MS = 30 * DAY;
const UNREADABLE = "unreadable";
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

  let storing: Promise<unknown> = Promise.resolve();

  /** A poll and a retry both go by the cursor, so they take turns. */
  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = storing.then(work);
    storing = result.catch(() => {});
    return result;
  }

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
    await persist(() => setAside(runtime, lease.sender_id, kept, cause), signal, warn);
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
    if (await goesElsewhere(runtime.sql, update, updates)) return "the person has joined another app";
    const stored = await tryToStore({ lease, from: cursor, to: cursor, ...updates, pushed: [], receivedAt });
    if (stored === false) throw new Error("The sender's lease has moved, and its next holder retries the update");
    if (stored !== true) return stored.cause;
    return isWhole ? undefined : UNREADABLE;
  }

  /** A stored webhook that makes the channel throw every time is set aside, and the poll is made without it. */
  async function receive(credentials: string, poll: Omit<Poll, "pushed">, rows: PushedRow[]) {
    const ask = (some: PushedRow[], waitSeconds = poll.waitSeconds) =>
      channel.receive(credentials, { ...poll, waitSeconds, pushed: some.map(({ payload }) => payload) }, signal);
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
    if (ignored > 0) log.info({ ignored }, "Ignored updates that are not from a direct chat");
    if (unreadable > 0) log.warn({ unreadable }, "Some updates could not be read");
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
      const poll = { cursor, waitSeconds, now: runtime.clock.now() };
      const result = await receive(credentials, poll, rows);
      if (signal.aborted) return;
      metrics.polled(lease.channel, result);
      if (result.kind === "unauthorized")
        return flagSender(runtime, channels, lease.sender_id, lease.credentials, result.reason);
      if (result.kind === "received") {
        isQuiet = result.cursor === cursor;
        if (!(await inTurn(() => keep(result, rows)))) return;
        void channel.acknowledge?.(credentials, result.inbound, signal);
        // Whatever was away may have come back changed.
        if (health.failuresInARow > 0) upkeep?.trigger();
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
    async retry(update) {
      await endRetry(runtime.sql, update, await inTurn(() => tryAgain(update)));
    },
    async stop() {
      stopping.abort();
      bell.ring();
      if (bells.get(lease.sender_id) === bell) bells.delete(lease.sender_id);
      await Promise.all([reading, storing, upkeep?.stop()]);
    },
  };
}
