import { findBlockedSenders } from "@switchboard/core/conversations/starts";
import { announceClosingWindows } from "@switchboard/core/conversations/windows";
import { findExpiredSetAside } from "@switchboard/core/lanes/set-aside";
import { dropSetAside } from "@switchboard/core/lifecycle/set-aside";
import { MAX_QUEUED_MS } from "@switchboard/core/messages/queue";
import type { Links } from "@switchboard/core/senders/senders";
import { endThrottles, throttle } from "@switchboard/core/senders/status";
import { publish } from "@switchboard/core/webhooks/publish";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { transact } from "@switchboard/shared/runtime/transaction";
import { repeat } from "@switchboard/shared/util/async";
import { abuse, BLOCKS_TO_THROTTLE } from "../rules/abuse.ts";

/** Ends throttles whose time is up, and begins those that blocks call for: no send is there to do either. */
export function watchThrottles(runtime: Runtime, links: Links): Role {
  const { sql, clock } = runtime;

  async function check() {
    await endThrottles(runtime, links);
    for (const { id, blocks } of await findBlockedSenders(sql, BLOCKS_TO_THROTTLE, clock.now())) {
      const reason = abuse({ blocks });
      if (reason) await transact(runtime, async (tx) => publish(tx, await throttle(tx, links, id, reason)));
    }
  }

  return repeat(runtime.timing.sweepMs, check, warnSparingly(runtime.log, "Throttles could not be checked"));
}

export function watchWindows(runtime: Runtime): Role {
  async function check() {
    if (await announceClosingWindows(runtime)) watching.trigger();
  }
  const watching = repeat(runtime.timing.sweepMs, check, warnSparingly(runtime.log, "Windows could not be checked"));
  return watching;
}

/**
 * Drops what is set aside once it is too old, or its app is deleted. A send waits no longer there than in a lane, and one
 * that may have left does not wait at all, since it can never be sent again.
 */
export function expireSetAside(runtime: Runtime): Role {
  const warn = warnSparingly(runtime.log, "Work that is set aside could not be ended; trying again");

  async function sweep() {
    for (const id of await findExpiredSetAside(runtime, MAX_QUEUED_MS))
      await transact(runtime, (tx) => dropSetAside(tx, id)).catch(warn);
  }
  return repeat(5 * runtime.timing.sweepMs, sweep, warn);
}
