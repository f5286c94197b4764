import { setTimeout as sleep } from "node:timers/promises";
import { type History, isByHttp, isOutcome } from "./history.ts";
import { type Access, call, readLog } from "./traffic/api.ts";

/** Longer than any pause between retries that the faults can earn. */
const STALL_MS = 75_000;
const QUIET_MS = 1000;

function hasAllEnded({ written, shown, attempts, stream }: History): boolean {
  const ended = new Set(stream.filter(isOutcome).map(({ message }) => message?.text));
  return (
    stream.filter(({ type }) => type === "message.received").length >= written.length &&
    written.every(({ route }, number) => isByHttp(route) || ended.has(`${number}`)) &&
    attempts.every(({ text, answer }) => answer !== "accepted" || ended.has(text)) &&
    shown.every(({ text }) => ended.has(text))
  );
}

/** Waits until nothing is left to do, and reads the log. Gives false if work was left that had stopped moving. */
export async function settle(history: History, access: Access, isAgentIdle: () => boolean): Promise<boolean> {
  const progress = () => history.stream.length + history.shown.length + history.posts.length;
  const hasNoPending = async () =>
    (await call<{ data: unknown[] }>(access, "/v1/webhook_deliveries?status=pending&limit=1")).data.length === 0;

  for (let movedAt = Date.now(); Date.now() - movedAt < STALL_MS; ) {
    const before = progress();
    await sleep(QUIET_MS);
    // An api may not have noticed yet that the last outage is over.
    if (isAgentIdle() && hasAllEnded(history) && (await hasNoPending().catch(() => false))) {
      await readLog(access, history.log);
      // The records must be of one moment, and the stream may be just behind the log.
      if (progress() === before && history.stream.length >= history.log.length) return true;
    }
    if (progress() !== before) movedAt = Date.now();
  }
  await readLog(access, history.log);
  return false;
}
