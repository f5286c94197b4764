import type { LaneHandler } from "@switchboard/core/lanes/handler";
import type { LaneWorker } from "@switchboard/core/lanes/lane-worker";
import { lockHandOvers } from "@switchboard/core/turns/hand-over";
import type { Refusal } from "@switchboard/shared/contract/service-error";
import type { Gate } from "../services.ts";
import { applyChange, type ChangeResult, recordChange } from "./changes.ts";
import { createDeliverer } from "./deliver.ts";
import { findOutdated, type Item, type Job, loadJobs } from "./jobs.ts";
import { createNotifier } from "./notices.ts";
import { untilExpiry } from "./recheck.ts";
import { recordSends, type SendResult } from "./record.ts";

/** Whether a send lane's outcome may follow a call that reached the person. */
function madeCall(outcome: object): boolean {
  const { refusal } = outcome as { refusal?: Refusal };
  return refusal ? refusal.channel_code === "delivery_unknown" : !("replanned" in outcome);
}

export type SendLanes = LaneWorker<Item, Job>;

type Result = SendResult | ChangeResult;

const isChange = (result: Result): result is ChangeResult => "change" in result.job;

/** A send lane holds a conversation's messages, changes to them, and the service's own notices. */
export function createSendHandler(gate: Gate): LaneHandler<Item, Job, Result> {
  const { clock } = gate.runtime;
  const deliver = createDeliverer(gate);
  const notify = createNotifier(gate);
  return {
    kind: "send",
    slots: { total: 2048, perApp: 512, perTarget: () => 128 },
    load: (sql, items) => loadJobs(sql, items, clock.now()),
    outdated: findOutdated,
    act(job, context) {
      if ("notice" in job) return notify(job, context);
      if ("change" in job) return applyChange(gate, job, context);
      return deliver(job, context).then((step) => untilExpiry(job, step));
    },
    madeCall,
    lockFirst: (tx, results) =>
      lockHandOvers(
        tx,
        results.map(({ job }) => job),
      ),
    async record(tx, results) {
      const sends: SendResult[] = [];
      for (const result of results) {
        if (!isChange(result)) {
          sends.push(result);
          continue;
        }
        await recordChange(gate, tx, result);
        // A message that was stopped halfway and cannot be taken back has failed.
        if (result.refusal && result.job.message.status === "queued")
          sends.push({ job: result.job, refusal: result.refusal });
      }
      await recordSends(tx, gate.channels, sends);
    },
  };
}
