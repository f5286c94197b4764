import { randomUUID } from "node:crypto";
import { warnSparingly } from "../runtime/logger.ts";
import type { Role, Runtime } from "../runtime/runtime.ts";
import { startTimers } from "../runtime/timers.ts";
import { consumeWork } from "../runtime/work-stream.ts";
import type { Worker } from "../runtime/worker.ts";
import { createWriter, type Transaction, transact } from "../store/transaction.ts";
import { InFlight, persist, repeat, sharedAbort, within } from "../util/async.ts";
import { claimLanes, findDueLanes, type Head } from "./claim.ts";
import { atOnce, wake, wakeStream } from "./enqueue.ts";
import type { Lane, LaneKind } from "./names.ts";
import { ReadyLanes, type Slots, WAITING_PER_TARGET } from "./ready-lanes.ts";
import { type Settlement, settle } from "./settle.ts";

/** What acting on a head came to. The item is finished unless the step has `retryAt` or `more`. */
export interface Step<Outcome> {
  outcome?: Outcome;
  /** The item stays at the head, and the lane rests until then. */
  retryAt?: number;
  /** The item stays at the head, and is acted on again as soon as the outcome is recorded. */
  more?: boolean;
  /** The item stays marked as `interrupted`: whether its call worked is not known yet. */
  inDoubt?: boolean;
}

/** Whether the claim is surely still this worker's, so that a call may be written. */
export type Holds = () => boolean;

export interface LaneHandler<Item, Job, Outcome> {
  kind: LaneKind;
  slots: Slots;
  /** Reads what each item needs, in order. An item that has no job any more is dropped. */
  load(items: Item[]): Promise<(Job | undefined)[]>;
  /** `signal` aborts when a stop has run out of time. `holds` is for asking again after a wait. */
  act(job: Job, head: Head<Item>, signal: AbortSignal, holds: Holds): Promise<Step<Outcome>>;
  /** Takes the locks that `record` will need and that come before a lane's. */
  lockFirst?(tx: Transaction, outcomes: Outcome[]): Promise<void>;
  record(tx: Transaction, outcomes: Outcome[]): Promise<void>;
}

/** How many items a lane handles before it gives its slot to one that waits. */
const TURN = 16;
/** What a sweep reads of a backlog: enough for all that a dead worker held of one target. */
const FEW_LANES = 256;
const BUSY_RETRY_MS = 10;
const FAULT_RETRY_MS = 5000;

/** Works the lanes of one kind. The claim alone gives exclusion, so a lost or doubled wake-up is harmless. */
export function startLaneWorker<Item, Job, Outcome>(
  runtime: Runtime,
  worker: Worker,
  handler: LaneHandler<Item, Job, Outcome>,
): Role {
  const { sql, clock, log } = runtime;
  const warn = warnSparingly(log, `The ${handler.kind} lanes cannot reach their data; trying again`);
  const abandon = sharedAbort();
  const keepTrying = <T>(work: () => Promise<T>) => persist(work, abandon.signal, warn);
  const running = new InFlight();
  let stopping = false;
  let claiming = false;

  const ready = new ReadyLanes(handler.slots, () => sweeps.trigger());
  const load = createWriter({
    write: (heads: Head<Item>[]) => handler.load(heads.map(({ item }) => item)),
    appOf: ({ lane }) => lane.app_id,
  });
  const commit = createWriter({
    write: (batch: Settlement<Item, Outcome>[]) =>
      transact(runtime, async (tx) => {
        await handler.lockFirst?.(
          tx,
          batch.flatMap(({ outcome }) => outcome ?? []),
        );
        return settle(tx, batch, handler.record);
      }),
    appOf: ({ head }) => head.lane.app_id,
  });

  function offer(lanes: Lane[]) {
    if (stopping) return running.add(wake(runtime, lanes));
    for (const lane of lanes) ready.offer(lane);
    if (claiming) return;
    claiming = true;
    running.add(claimReady());
  }

  async function claimReady() {
    for (;;) {
      await new Promise(setImmediate);
      const lanes = stopping ? [] : ready.take();
      claiming = lanes.length > 0;
      if (!claiming) return;
      const token = randomUUID();
      const life = worker.life();
      const { heads, busy } = await keepTrying(async () => {
        await worker.confirmed(abandon.signal);
        return claimLanes<Item>(sql, lanes, { owner: worker.id, token, now: clock.now() });
      });
      const claimed = new Set(heads.map(({ lane }) => lane));
      for (const lane of lanes) if (!claimed.has(lane)) ready.release(lane);
      for (const head of heads) running.add(work(head, life));
      if (busy.length > 0) setTimeout(offer, BUSY_RETRY_MS, busy);
    }
  }

  async function work(first: Head<Item>, life: number) {
    const { lane } = first;
    let head = first;
    for (let handled = 1; ; handled++) {
      const settlement = await handle(head, life);
      if (stopping || (handled % TURN === 0 && ready.isWanted(lane))) settlement.releaseUntil ??= atOnce(clock.now());
      const { next, dueAt } = await keepTrying(() => commit(settlement));
      if (next) {
        head = next;
        continue;
      }
      ready.release(lane);
      if (dueAt !== undefined && dueAt > clock.now()) timers.ringAt(dueAt);
      return offer(dueAt !== undefined && dueAt <= clock.now() ? [lane] : []);
    }
  }

  async function handle(head: Head<Item>, life: number): Promise<Settlement<Item, Outcome>> {
    const job = head.position === null ? undefined : await keepTrying(() => load(head));
    if (job === undefined) return { head, finished: true, interrupted: false };
    // A worker that was frozen must not start a call for a lane that has since been given to another.
    const holds = () => worker.isFresh() && worker.life() === life;
    await worker.confirmed(abandon.signal);
    if (!holds() || stopping) {
      return { head, finished: false, releaseUntil: atOnce(clock.now()), interrupted: head.interrupted };
    }
    try {
      const { outcome, retryAt, more, inDoubt = false } = await handler.act(job, head, abandon.signal, holds);
      return { head, outcome, finished: retryAt === undefined && !more, releaseUntil: retryAt, interrupted: inDoubt };
    } catch (error) {
      log.error({ err: error, lane: head.lane.name }, "A lane's item met an unexpected fault");
      return { head, finished: false, releaseUntil: clock.now() + FAULT_RETRY_MS, interrupted: true };
    }
  }

  async function sweep() {
    const page = { size: WAITING_PER_TARGET, crowded: ready.crowded(FEW_LANES), few: FEW_LANES };
    ready.offerOldest(await findDueLanes(sql, handler.kind, clock.now(), page));
    offer([]);
  }

  const sweeps = repeat(runtime.tempo.sweepMs, sweep, warn);
  const timers = startTimers(runtime, handler.kind, sweeps.trigger);
  const wakeUps = consumeWork(runtime, wakeStream(handler.kind), { take: offer, hasRoom: () => ready.hasRoom() });

  return {
    async stop() {
      stopping = true;
      await Promise.all([wakeUps.stop(), sweeps.stop()]);
      offer(ready.waiting());
      await within(runtime.config.shutdownGraceMs, running.finished());
      abandon.abort();
      await within(1000, running.finished());
      await timers.stop();
    },
  };
}
