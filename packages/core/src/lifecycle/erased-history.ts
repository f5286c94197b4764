import type { Id } from "@switchboard/shared/contract/ids";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { type Transaction, transact } from "@switchboard/shared/runtime/transaction";
import { pause, repeat } from "@switchboard/shared/util/async";
import {
  type Erasure,
  finishErasure,
  hasErasures,
  isOfWriter,
  lockAnyErasure,
  lockErasure,
  saveErasure,
} from "../erasures/erasures.ts";
import { expireFiles } from "../files/records.ts";
import { expireUploads, filesIn } from "../files/uploads.ts";
import { forgetAnswers } from "../idempotency/erasure.ts";
import { readEventsToScrub, scrubEvents } from "../log/changes.ts";
import { deleteErasedMessages } from "../messages/subject.ts";
import { idsOf } from "../retention/hooks.ts";
import { scrubDeliveries } from "../webhooks/deliveries.ts";

// Removes what an erased conversation has left, in batches that lock nothing which another person's message needs.

const BATCHES_IN_REQUEST = 10;

/** Does one batch. Gives where to go on from, or nothing if the step is complete. */
type ErasureStep = (tx: Transaction, erasure: Erasure) => Promise<string | undefined>;

// Messages go first: whoever has one locked may still log an event about it.
const STEPS: [Erasure["step"], ErasureStep][] = [
  ["messages", deleteErasedMessages],
  ["events", scrubLog],
  ["answers", forgetAnswers],
];

/** Finishes an ordinary erasure before its request is answered. What this leaves, or fails at, is the gates' to do. */
export async function removeShortHistory(runtime: Runtime, conversations: Id<"conv">[]): Promise<void> {
  try {
    for (const id of conversations) {
      for (let batches = 0, isLeft = true; isLeft && batches < BATCHES_IN_REQUEST; batches++) {
        isLeft = await transact(runtime, async (tx) => {
          const erasure = await lockErasure(tx, id);
          return erasure !== undefined && advance(tx, erasure);
        });
      }
    }
  } catch (error) {
    runtime.log.warn({ err: error }, "An erased history is left for a gate to remove");
  }
}

/** Works off the erasures that their requests did not finish, with at most half of one connection's time. */
export function startErasures(runtime: Runtime): Role {
  const stopping = new AbortController();

  async function work() {
    if (!(await hasErasures(runtime.sql))) return;
    while (!stopping.signal.aborted) {
      const started = performance.now();
      const found = await transact(runtime, async (tx) => {
        const erasure = await lockAnyErasure(tx);
        if (erasure) await advance(tx, erasure);
        return erasure !== undefined;
      });
      if (!found) return;
      await pause(performance.now() - started, stopping.signal);
    }
  }

  const warn = warnSparingly(runtime.log, "An erased history could not be removed; trying again");
  const sweeps = repeat(runtime.timing.sweepMs, work, warn);
  return {
    stop() {
      stopping.abort();
      return sweeps.stop();
    },
  };
}

/** Does at most one full batch, and records how far it came. Gives whether anything is left. */
async function advance(tx: Transaction, erasure: Erasure): Promise<boolean> {
  for (const [step, run] of STEPS.slice(STEPS.findIndex(([name]) => name === erasure.step))) {
    const reached = await run(tx, step === erasure.step ? erasure : { ...erasure, done_to: "" });
    if (reached === undefined) continue;
    await saveErasure(tx, { ...erasure, step, done_to: reached });
    return true;
  }
  await finishErasure(tx, erasure);
  return false;
}

async function scrubLog({ sql }: Transaction, erasure: Erasure): Promise<string | undefined> {
  const { events, isFull } = await readEventsToScrub(sql, erasure);
  await Promise.all([scrubDeliveries(sql, idsOf(events)), scrubEvents(sql, erasure, events)]);
  // Only the log still names a file that an edit replaced.
  const files = events.flatMap(({ body }) => filesIn(body));
  if (isOfWriter(erasure)) await expireFiles(sql, files);
  await expireUploads(sql, erasure, files, [erasure.conversation_id]);
  return isFull ? events.at(-1)?.id : undefined;
}
