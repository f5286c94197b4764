import { startErasures } from "@switchboard/core/people/erased-history";
import { timePart } from "@switchboard/shared/contract/ids";
import { DAY, HOUR, MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import { iso } from "@switchboard/shared/runtime/clock";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { agreedRetentionDays } from "@switchboard/shared/runtime/shared-settings";
import { startTimers } from "@switchboard/shared/runtime/timers";
import { repeat } from "@switchboard/shared/util/async";
import { removeApps } from "./apps.ts";
import { trimLogs } from "./logs.ts";
import { createBatches } from "./pass.ts";
import {
  forgetRemovedIds,
  removeChannelRecords,
  removeDeviceAuthorizations,
  removeIdempotencyRecords,
  removeInvites,
  removeMessages,
  removeOldTurns,
  removeStarts,
} from "./records.ts";
import { removeSessions } from "./sessions.ts";
import { removeTraceNotes } from "./traces.ts";

const EVERY_MS = 5 * MINUTE;
/** A pass that has not shown itself for this long has ended or died. */
const QUIET_MS = MINUTE;
const SHOW_ALIVE_MS = 10 * SECOND;

// Logs come before messages, since a reply stays for as long as its event.
const STEPS = [
  trimLogs,
  removeMessages,
  removeOldTurns,
  removeIdempotencyRecords,
  removeStarts,
  removeChannelRecords,
  removeTraceNotes,
  removeSessions,
  removeDeviceAuthorizations,
  removeInvites,
  removeApps,
  forgetRemovedIds,
];

/** Removes what is old or erased. The scheduler wakes one gate; if it stays silent, whichever gate notices stands in. */
export function startRetention(runtime: Runtime): Role {
  const { sql, clock, tempo, log } = runtime;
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
    // This only spares gates each other's work: passes that overlap are safe.
    const claimed = await sql`
      update retention set active_at = ${iso(now)}, horizon = greatest(horizon, ${horizon})
      where active_at < ${iso(quietSince)} or active_at > ${iso(now + 2 * EVERY_MS)}`;
    if (claimed.count === 0) return;

    let shownAt = performance.now();
    const batch = createBatches(runtime, stopping.signal, async () => {
      if (performance.now() - shownAt < SHOW_ALIVE_MS) return;
      shownAt = performance.now();
      await sql`update retention set active_at = ${iso(clock.now())}`;
    });
    const startedAt = performance.now();
    for (const step of STEPS) {
      await step({ cutoff, horizon, batch }).catch((error) => stopping.signal.aborted || warn(error));
    }
    log.info(
      { before: iso(cutoff), ms: Math.round(performance.now() - startedAt) },
      "Retention removed what was older",
    );
  }

  const erasures = startErasures(runtime);
  const passes = repeat(tempo.sweepMs, passIfDue, warn);
  const timers = startTimers(runtime, "retention", () => {
    rung = true;
    passes.trigger();
  });
  const scheduling = repeat(tempo.sweepMs, async () => timers.ringEvery(EVERY_MS), warn);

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
  const [{ now }] = await sql<[{ now: Date }]>`select now()`;
  if (Math.abs(now.getTime() - Date.now()) > HOUR)
    throw new Error("This machine's clock and Postgres's differ by over an hour");
}
