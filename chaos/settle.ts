import { setTimeout as sleep } from "node:timers/promises";
import { numberedOf } from "./checker/sockets.ts";
import { type History, isByHttp, isOutcome, readAnswer, type TurnHistory } from "./history.ts";
import { type Access, call, readLog, readTurns } from "./traffic/api.ts";
import { readCounts } from "./traffic/broadcaster.ts";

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

/** Answers count once for each message, so that a replica which answers for ever does not pass for progress. */
const countAnswered = ({ shown }: TurnHistory) => new Set(shown.flatMap(({ text }) => readAnswer(text).numbers)).size;

/** Whether the API has an end for every message to the replicas, and for every answer that was shown. */
async function haveTurnsEnded({ written, shown, log }: TurnHistory, access: Access): Promise<boolean> {
  const [open, failed] = await Promise.all([readTurns(access, "open"), readTurns(access, "failed")]);
  await readLog(access, log);
  const outcomes = log.filter(isOutcome).flatMap(({ message }) => message ?? []);
  const ended = new Set([
    ...outcomes.flatMap(({ text, error }) => (error === "superseded" ? [] : readAnswer(text).numbers)),
    ...failed.flatMap(({ messages }) => messages),
  ]);
  const texts = new Set(outcomes.map(({ text }) => text));
  return open.length === 0 && ended.size >= written.length && shown.every(({ text }) => texts.has(text));
}

async function haveSocketsEnded({ sockets, broadcasts }: History, access: Access): Promise<boolean> {
  broadcasts.counts = await readCounts(access);
  await readLog(access, sockets.log);
  return broadcasts.counts.waiting === 0 && numberedOf(sockets).filter(isOutcome).length >= sockets.written.length;
}

/** Waits until nothing is left to do, and reads the logs. Gives false if work was left that had stopped moving. */
export async function settle(
  history: History,
  apps: Record<"echoes" | "turns" | "sockets", Access>,
  isAgentIdle: () => boolean,
) {
  const { stream, shown, posts, turns, sockets } = history;
  const progress = () => stream.length + shown.length + posts.length + countAnswered(turns) + sockets.log.length;
  const isServiceIdle = async () =>
    (await call<{ data: unknown[] }>(apps.echoes, "/v1/webhook_deliveries?status=pending&limit=1")).data.length === 0 &&
    (await haveTurnsEnded(turns, apps.turns)) &&
    haveSocketsEnded(history, apps.sockets);
  async function readRecords() {
    turns.reported = await readTurns(apps.turns);
    await Promise.all([
      readLog(apps.echoes, history.log),
      readLog(apps.turns, turns.log),
      readLog(apps.sockets, sockets.log),
    ]);
  }

  for (let movedAt = Date.now(); Date.now() - movedAt < STALL_MS; ) {
    const before = progress();
    await sleep(QUIET_MS);
    // An api may not have noticed yet that the last outage is over.
    if (isAgentIdle() && hasAllEnded(history) && (await isServiceIdle().catch(() => false))) {
      await readRecords();
      // The records must be of one moment, and the stream may be just behind the log.
      if (progress() === before && stream.length >= history.log.length) return true;
    }
    if (progress() !== before) movedAt = Date.now();
  }
  await readRecords();
  return false;
}
