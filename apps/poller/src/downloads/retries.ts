import type { Tries } from "@switchboard/core/inbound/entries";
import { HOUR, MINUTE, SECOND } from "@switchboard/shared/contract/limits";

const LONGEST_WAIT_MS = 2 * MINUTE;

/** The vendor did not give a file. Whatever else goes wrong with one is a fault of ours. */
export class DownloadError extends Error {
  override readonly name = "DownloadError";
  readonly kind: "refused" | "away" | "unauthorized";
  /** The vendor's own request. */
  readonly waitMs: number | undefined;

  constructor(kind: DownloadError["kind"], reason: string, waitMs?: number) {
    super(reason);
    this.kind = kind;
    this.waitMs = waitMs;
  }
}

/** What the person wrote next is waiting too, so only our own trouble is waited out for ever. */
const PATIENCE = {
  // About two minutes.
  refused: { counter: "refusals", tries: 8 },
  // About an hour.
  away: { counter: "failures", tries: 37 },
  // As long as a send waits. No answer can leave in that time either.
  unauthorized: { counter: "unauthorized", tries: (72 * HOUR) / LONGEST_WAIT_MS },
  ours: { counter: "ownFaults", tries: Number.POSITIVE_INFINITY },
} as const;

/** The count to store and how long to wait after this error, or nothing if the file is given up. */
export function nextTry(tries: Tries, error: unknown): { tries: Tries; waitMs: number } | undefined {
  if (error instanceof DownloadError && error.waitMs) return { tries: {}, waitMs: error.waitMs };
  const { counter, tries: most } = PATIENCE[error instanceof DownloadError ? error.kind : "ours"];
  const before = tries[counter] ?? 0;
  if (before + 1 >= most) return undefined;
  return { tries: { [counter]: before + 1 }, waitMs: Math.min(SECOND * 2 ** before, LONGEST_WAIT_MS) };
}
