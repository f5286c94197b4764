import { randomUUID } from "node:crypto";
import { createBatcher } from "@switchboard/shared/runtime/batcher";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { consumeWork } from "@switchboard/shared/runtime/streams";
import { startTimers } from "@switchboard/shared/runtime/timers";
import { type Transaction, transact, transactAssuming } from "@switchboard/shared/runtime/transaction";
import type { Worker } from "@switchboard/shared/runtime/worker";
import { InFlight, pause, persist, repeat, sharedAbort, within } from "@switchboard/shared/util/async";
import { type ClaimedItem, claimLanes, findDueLanes } from "./claim.ts";
import { atOnce, wake, wakeStream } from "./enqueue.ts";
import { DoubtfulClaims, enqueueClaimed, type OwnEntry } from "./enqueue-claimed.ts";
import { countsAsTry, type Fault, MAX_TRIES, settleFault } from "./faults.ts";
import type { LaneHandler, Step } from "./handler.ts";
import type { Lane } from "./names.ts";
import { ReadyLanes, WAITING_PER_TARGET } from "./ready-lanes.ts";
import { CLAIM_AFTER_MS, claimReserved, FRESH_WAKE_UP_MS, type WakeUp } from "./reservations.ts";
import { type Settled, type Settlement, settle } from "./settle.ts";

export interface LaneWorker<Item, Job> extends Role {
  /** Like `enqueue`, but this worker starts on the new lanes that it has room for as soon as they are committed. */
  enqueue(tx: Transaction, entries: OwnEntry<Item, Job>[]): void;
}

/** How many items a lane handles before it gives its slot to one that waits. */
const TURN = 16;
/** What a sweep reads of a backlog: enough for all that a dead worker held of one target. */
const FEW_LANES = 256;
const BUSY_RETRY_MS = 10;
/** How long a lane rests when an outage or a missing setting kept its item from being acted on. */
const WAIT_MS = 5000;

/** Works the lanes of one kind. The claim alone gives exclusion, so a lost or doubled wake-up is harmless. */
export function startLaneWorker<Item, Job, Outcome>(
  runtime: Runtime,
  worker: Worker,
  handler: LaneHandler<Item, Job, Outcome>,
): LaneWorker<Item, Job> {
  const { sql, clock, log } = runtime;
  const warn = warnSparingly(log, `The ${handler.kind} lanes cannot reach their data; trying again`);
  const abandon = sharedAbort();
  const keepTrying = <T>(work: () => Promise<T>) => persist(work, abandon.signal, warn);
  const running = new InFlight();
  let stopping = false;
  let claiming = false;
  const takesWork = () => !stopping && !worker.standsBy();

  const ready = new ReadyLanes(handler.slots, () => sweeps.trigger());
  const load = createBatcher({
    run: (heads: ClaimedItem<Item>[]) =>
      handler.load(
        sql,
        heads.map(({ item }) => item),
        heads.map(({ lane }) => lane),
      ),
    ownerOf: ({ lane }) => lane.app_id,
  });
  const commit = createBatcher({
    run: (batch: Settlement<Item, Outcome>[]) =>
      transactAssuming(runtime, async (tx) => {
        const outcomes = batch.flatMap(({ step }) => step.outcome ?? []);
        await handler.lockFirst?.(tx, outcomes);
        return settle(tx, batch, handler.record);
      }).then((results) => results()),
    ownerOf: ({ head }) => head.lane.app_id,
  });
  const claimLater = createBatcher({
    run: (heads: ClaimedItem<Item>[]) => claimReserved(sql, worker.id, heads).then(() => heads),
    ownerOf: ({ lane }) => lane.app_id,
  });
  const takeSlot = (lane: Lane) => takesWork() && worker.isFresh() && ready.takeSpare(lane);
  const doubtful = new DoubtfulClaims();

  function freeSlot(lane: Lane, due: Lane[] = []) {
    ready.release(lane);
    offer(due);
  }

  function enqueue(tx: Transaction, entries: OwnEntry<Item, Job>[]) {
    if (entries.length === 0) return;
    const life = worker.life();
    const start = (head: ClaimedItem<Item>, job?: Job) => running.add(work(head, life, job));
    const { outdated } = handler;
    running.add(enqueueClaimed(tx, entries, { owner: worker.id, takeSlot, freeSlot, start, outdated, doubtful }));
  }

  /** Starts on the jobs that came with their wake-ups, and claims the other lanes. */
  function takeWakeUps(wakeUps: WakeUp<Item, Job>[]) {
    const toClaim: Lane[] = [];
    for (const { first, ...announced } of wakeUps) {
      const { reservation: token, ...lane } = announced;
      if (first && Math.abs(Date.now() - first.at) < FRESH_WAKE_UP_MS && token && takeSlot(lane)) {
        const head = { lane, token, position: first.position, item: first.item, interrupted: false, reserved: true };
        const claiming = setTimeout(() => running.add(keepTrying(() => claimLater(head))), CLAIM_AFTER_MS);
        running.add(work(head, worker.life(), handler.unpack?.(first.job)).finally(() => clearTimeout(claiming)));
      } else toClaim.push(announced);
    }
    if (toClaim.length > 0) offer(toClaim);
  }

  function offer(lanes: Lane[]) {
    if (!takesWork()) return running.add(wake(runtime, lanes));
    for (const lane of lanes) ready.offer(lane);
    if (claiming) return;
    claiming = true;
    running.add(claimReady());
  }

  async function claimReady() {
    for (;;) {
      await new Promise(setImmediate);
      const lanes = takesWork() ? ready.take() : [];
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

  async function work(first: ClaimedItem<Item>, life: number, known?: Job) {
    const { lane } = first;
    let head = first;
    for (let handled = 1; ; handled++) {
      const step = await handle(head, life, handled === 1 ? known : undefined);
      const givesWay = head.reserved || !takesWork() || (handled % TURN === 0 && ready.isWanted(lane));
      const settlement = { head, step, givesWay };
      const { next, dueAt } = await (step.fault ? keepTrying(() => commitFault(settlement)) : record(settlement));
      if (next) {
        head = next;
        continue;
      }
      if (dueAt !== undefined && dueAt > clock.now()) timers.ringAt(dueAt);
      return freeSlot(lane, dueAt !== undefined && dueAt <= clock.now() ? [lane] : []);
    }
  }

  async function handle(head: ClaimedItem<Item>, life: number, known?: Job): Promise<Step<Outcome>> {
    const inDoubt = head.interrupted;
    const reload = () => load(head);
    try {
      const job = known ?? (await throughOutages(reload));
      if (job === undefined) return {};
      // A worker that was frozen must not start a call for a lane that has since been given to another.
      const holds = () => worker.isFresh() && worker.life() === life;
      await worker.confirmed(abandon.signal);
      if (!holds() || !takesWork()) return { retryAt: atOnce(clock.now()), inDoubt };
      return await handler.act(job, { head, signal: abandon.signal, holds, reload });
    } catch (error) {
      if (countsAsTry(error) && !abandon.signal.aborted) return { fault: error as Error, inDoubt };
      warn(error);
      return { retryAt: clock.now() + WAIT_MS, inDoubt };
    }
  }

  /** Waits out whatever is not the work's own fault, and throws what is. */
  function throughOutages<T>(work: () => Promise<T>): Promise<T> {
    return keepTrying(() =>
      work().then(
        (value) => ({ value }),
        (error) => (countsAsTry(error) ? { error } : Promise.reject(error)),
      ),
    ).then((result) => ("value" in result ? result.value : Promise.reject(result.error)));
  }

  /** An outcome exists only in this process, so its tries are made here and now, under the claim. */
  async function record(settlement: Settlement<Item, Outcome>): Promise<Settled<Item>> {
    const { head, step } = settlement;
    for (let tries = 1; ; tries++) {
      try {
        return await throughOutages(() => commit(settlement));
      } catch (error) {
        abandon.signal.throwIfAborted();
        if (tries >= MAX_TRIES) {
          const inDoubt = head.interrupted || step.outcome === undefined || handler.madeCall?.(step.outcome) !== false;
          const settled = await commitFault({ head, step: { fault: error as Error, inDoubt }, isLast: true }).catch(
            warn,
          );
          if (settled) return settled;
        }
        await pause(runtime.timing.heartbeatMs, abandon.signal);
      }
    }
  }

  async function commitFault(fault: Fault<Item, Outcome>): Promise<Settled<Item>> {
    const { head, step } = fault;
    log.error({ err: step.fault, lane: head.lane.name }, "A lane's item met an unexpected fault");
    try {
      return await transact(runtime, async (tx) => {
        if (step.outcome !== undefined) await handler.lockFirst?.(tx, [step.outcome]);
        return settleFault(tx, fault, handler);
      });
    } catch (error) {
      if (!countsAsTry(error)) throw error;
      // The handler's own writes may be what fails.
      return transact(runtime, (tx) => settleFault(tx, fault));
    }
  }

  async function sweep() {
    await doubtful.free(sql);
    if (worker.standsBy()) return;
    const page = { size: WAITING_PER_TARGET, crowded: ready.crowded(FEW_LANES), few: FEW_LANES };
    ready.offerOldest(await findDueLanes(sql, handler.kind, clock.now(), page));
    offer([]);
  }

  const sweeps = repeat(runtime.timing.sweepMs, sweep, warn);
  worker.onPeerGone(sweeps.trigger);
  const timers = startTimers(runtime, handler.kind, sweeps.trigger);
  const wakeUps = consumeWork(runtime, wakeStream(handler.kind), {
    take: takeWakeUps,
    hasRoom: () => !worker.standsBy() && ready.hasRoom(),
  });

  return {
    enqueue,
    async stop() {
      stopping = true;
      worker.retire();
      await Promise.all([wakeUps.stop(), sweeps.stop()]);
      offer(ready.waiting());
      await within(runtime.config.shutdownGraceMs, running.finished());
      await within(1000, doubtful.free(sql));
      abandon.abort();
      await within(1000, running.finished());
      await timers.stop();
    },
  };
}
