import { RETENTION_STEPS } from "@switchboard/core/lifecycle/apps";
import { startErasures } from "@switchboard/core/lifecycle/erased-history";
import { createBatches } from "@switchboard/core/retention/pass";
import { agreedRetentionDays, claimPass, notePassActive } from "@switchboard/core/retention/schedule";
import { timePart } from "@switchboard/shared/contract/ids";
import { DAY, HOUR, MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import { readPostgresTime } from "@switchboard/shared/postgres/inspect";
import { iso } from "@switchboard/shared/runtime/clock";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { startTimers } from "@switchboard/shared/runtime/timers";
import { repeat } from "@switchboard/shared/util/async";

const EVERY_MS = 5 * MINUTE;
/** A pass that has not shown itself for this long has ended or died. */
const QUIET_MS = MINUTE;
const SHOW_ALIVE_MS = 10 * SECOND;

/** Removes what is old or erased. A repeating timer wakes one gate; if it stays silent, whichever gate notices stands in. */
export function startRetention(runtime: Runtime): Role {
  const { sql, clock, timing, log } = runtime;
  const stopping = new AbortController();
  const warn = warnSparingly(log, "Old data could not be removed; the next pass tries again");
  let rung = false;
  let lookedAt = Number.NEGATIVE_INFINITY;

  async function passIfDue(): Promise<void> {
    const now = clock.now();
    if (!rung && now - lookedAt < QUIET_MS) return;
    const quietSince = now - (rung ? QUIET_MS : 2 * EVERY_MS);
    rung = false;
    lookedAt = now;
    await checkClock(runtime);
    const cutoff = Math.max(0, now - (await agreedRetentionDays(runtime)) * DAY);
    const horizon = timePart(cutoff);
    if (!(await claimPass(sql, { now, quietSince, horizon }))) return;

    let shownAt = performance.now();
    const batch = createBatches(runtime, stopping.signal, async () => {
      if (performance.now() - shownAt < SHOW_ALIVE_MS) return;
      shownAt = performance.now();
      await notePassActive(sql, clock.now());
    });
    const startedAt = performance.now();
    for (const step of RETENTION_STEPS) {
      await step({ cutoff, horizon, batch }).catch((error) => stopping.signal.aborted || warn(error));
    }
    log.info(
      { before: iso(cutoff), ms: Math.round(performance.now() - startedAt) },
      "Retention removed what was older",
    );
  }

  const erasures = startErasures(runtime);
  const passes = repeat(timing.sweepMs, passIfDue, warn);
  const timers = startTimers(runtime, "retention", () => {
    rung = true;
    passes.trigger();
  });
  const scheduling = repeat(timing.sweepMs, async () => timers.ringEvery(EVERY_MS), warn);

  return {
    async stop() {
      stopping.abort();
      await scheduling.stop();
      await Promise.all([passes.stop(), timers.stop(), erasures.stop()]);
    },
  };
}

/** One machine with a wrong date must not erase the history, so Postgres has to agree. */
async function checkClock({ sql }: Runtime): Promise<void> {
  if (Math.abs((await readPostgresTime(sql)) - Date.now()) > HOUR)
    throw new Error("This machine's clock and Postgres's differ by over an hour");
}
