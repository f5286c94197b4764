import { lockDueBroadcast, postponeBroadcast, readNextBroadcasts } from "@switchboard/core/broadcasts/broadcasts";
import type { Id } from "@switchboard/shared/contract/ids";
import { SECOND } from "@switchboard/shared/contract/limits";
import { isContention, isUniqueViolation } from "@switchboard/shared/postgres/database";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";
import type { Worker } from "@switchboard/shared/runtime/worker";
import { repeat } from "@switchboard/shared/util/async";
import type { SendLanes } from "../send/handler.ts";
import type { Gate } from "../services.ts";
import { advanceBroadcast, TICK_MS } from "./advance.ts";

/** How many broadcasts one gate moves at a time. */
const AT_ONCE = 4;
const AFTER_FAULT_MS = 5 * SECOND;

/** Moves each running broadcast on, a few recipients at a time. Every gate sweeps, and a row's lock keeps them apart. */
export function startBroadcasts(gate: Gate, lanes: SendLanes, worker: Worker): Role {
  const { runtime } = gate;
  const { sql, clock, timing } = runtime;
  const warn = warnSparingly(runtime.log, "A broadcast could not be moved on; trying again");
  let timer: NodeJS.Timeout | undefined;

  /** Gives whether this gate had it. */
  async function move(id: Id<"bc">): Promise<boolean> {
    try {
      return await transact(runtime, async (tx) => {
        const broadcast = await lockDueBroadcast(tx, id);
        if (broadcast)
          await postponeBroadcast(tx.sql, id, tx.now + (await advanceBroadcast(tx, gate, lanes, broadcast)));
        return broadcast !== undefined;
      });
    } catch (error) {
      // A person wrote just as their contact was being made. The next look finds it.
      if (isUniqueViolation(error) || isContention(error)) return false;
      await postponeBroadcast(sql, id, clock.now() + AFTER_FAULT_MS);
      throw error;
    }
  }

  async function check() {
    clearTimeout(timer);
    if (worker.standsBy()) return;
    const next = await readNextBroadcasts(sql, AT_ONCE);
    const due = next.filter(({ next_at }) => next_at.getTime() <= clock.now());
    const moved = await Promise.all(due.map(({ id }) => move(id).catch(warn)));
    const untilNextMs = (next[0]?.next_at.getTime() ?? Number.POSITIVE_INFINITY) - clock.now();
    const waitMs = due.length === 0 ? untilNextMs : moved.includes(true) ? 0 : TICK_MS;
    if (waitMs < timing.sweepMs) timer = setTimeout(sweep.trigger, Math.max(0, waitMs));
  }

  const sweep = repeat(timing.sweepMs, check, warn);
  return {
    async stop() {
      await sweep.stop();
      clearTimeout(timer);
    },
  };
}
