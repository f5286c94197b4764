import { DAY, HOUR, SECOND } from "@switchboard/shared/contract/limits";

const RETRY_WINDOW_MS = 3 * DAY;

export const givesUpAt = (since: Date) => since.getTime() + RETRY_WINDOW_MS;

/** One or two seconds after the first failure, doubling up to an hour. The jitter spreads a recovering backlog. */
export function retryDelayMs(failures: number, random = Math.random()): number {
  return Math.round(Math.min(SECOND * 2 ** failures, HOUR) * (0.5 + random / 2));
}
