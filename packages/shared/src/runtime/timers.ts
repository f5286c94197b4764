import { Queue, Worker } from "bullmq";
import { within } from "../util/async.ts";
import { warnSparingly } from "./logger.ts";
import type { Runtime } from "./runtime.ts";

const GRAIN_MS = 100;
/** What is due later is left to the sweep, so a name has 600 alarms waiting at most. */
const FARTHEST_MS = 60_000;
const REFUSED_REST_MS = 1000;

const prefixOf = (runtime: Runtime) => runtime.redisKey("timers");

export interface Timers {
  /** Has one worker of this name ring at `dueAt` or just after. */
  ringAt(dueAt: number): void;
  /** Makes sure that one worker of this name rings this often. Call it again and again: Redis may be emptied. */
  ringEvery(ms: number): void;
  stop(): Promise<void>;
}

/** Alarms shared by the cluster. They carry no data: what is due is in Postgres, where a sweep also finds it. */
export function startTimers(runtime: Runtime, name: string, ring: () => void): Timers {
  const warn = warnSparingly(runtime.log, "A timer failed; the sweep stands in for it");
  // A queue whose one version check fails, as in an outage, never works again.
  const queue = new Queue(name, {
    connection: runtime.redis,
    prefix: prefixOf(runtime),
    skipVersionCheck: true,
    streams: { events: { maxLen: 10 } },
  });
  queue.on("error", warn);
  const listener = listen(runtime, name, ring, warn);
  let lastGrain = 0;
  let scheduling: Promise<unknown> | undefined;

  async function schedule(every: number) {
    if ((await queue.getJobScheduler("every"))?.every === every) return;
    await queue.upsertJobScheduler("every", { every }, { opts: { removeOnComplete: true, removeOnFail: true } });
  }

  return {
    ringAt(dueAt) {
      const grain = Math.ceil(dueAt / GRAIN_MS);
      if (grain === lastGrain || dueAt - runtime.clock.now() > FARTHEST_MS) return;
      lastGrain = grain;
      const delay = Math.max(0, grain * GRAIN_MS - runtime.clock.now());
      queue.add("due", {}, { jobId: `at-${grain}`, delay, removeOnComplete: true, removeOnFail: true }).catch(warn);
    },
    ringEvery(ms) {
      scheduling ??= schedule(ms)
        .catch(warn)
        .finally(() => {
          scheduling = undefined;
        });
    },
    async stop() {
      if (scheduling) await within(500, scheduling);
      await Promise.all([listener.stop(), within(1000, queue.close())]);
    },
  };
}

/** BullMQ's worker waits out an outage by itself. After a refusal it asks again at once, so it is replaced instead. */
function listen(runtime: Runtime, name: string, ring: () => void, warn: (error: unknown) => void) {
  const connection = runtime.newRedis({
    maxRetriesPerRequest: null,
    enableOfflineQueue: true,
    autoResendUnfulfilledCommands: true,
    commandTimeout: undefined,
    socketTimeout: undefined,
  });
  let worker: Worker | undefined;
  let resting: NodeJS.Timeout | undefined;

  function start() {
    const started = new Worker(name, async () => ring(), { connection, prefix: prefixOf(runtime) });
    worker = started;
    started.on("error", (error) => {
      warn(error);
      if (error.name !== "ReplyError" || worker !== started) return;
      worker = undefined;
      started.close(true).catch(warn);
      resting = setTimeout(start, REFUSED_REST_MS);
    });
  }

  start();
  return {
    async stop() {
      clearTimeout(resting);
      const last = worker;
      worker = undefined;
      if (last) await within(1000, last.close(true));
      connection.disconnect();
    },
  };
}
