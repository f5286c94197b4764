import { MINUTE } from "@switchboard/shared/contract/limits";
import type { RateLimits } from "../auth/rate-limits.ts";

const ATTEMPTS_PER_MINUTE = 60;

/**
 * Counts a step of signing in, and gives the ms to wait if it is one too many. Without Redis it passes: no token
 * can be guessed, and an operator needs the dashboard most in an outage.
 */
export async function countAttempt(limits: RateLimits, network: string): Promise<number | undefined> {
  const usage = await limits.count(`sign-in:${network}`, ATTEMPTS_PER_MINUTE, MINUTE).catch(() => undefined);
  return usage?.exceeded ? usage.resetMs : undefined;
}
