import { SetupError } from "@switchboard/shared/config/setup-error";
import { errorCode } from "../../system/error-code.ts";

export interface Finding {
  status: "ok" | "warning" | "failure" | "skipped";
  message: string;
  fix?: string;
}

export const ok = (message: string): Finding => ({ status: "ok", message });
export const warning = (message: string, fix: string): Finding => ({ status: "warning", message, fix });
export const failure = (message: string, fix?: string): Finding => ({ status: "failure", message, fix });
export const skipped = (message: string): Finding => ({ status: "skipped", message });

/** A check gives what it finds as it goes, so that a fault half-way loses none of it. */
export type Check = AsyncIterable<Finding>;

/** Only our own errors are quoted: another's message may hold a URL with its password. */
export function faultOf(error: unknown): Finding {
  if (error instanceof SetupError) return failure(error.message);
  return failure(`The check could not finish (${causeOf(error)}).`, "Mend the other failures, and run it again.");
}

export const causeOf = (error: unknown) => errorCode(error) || (error instanceof Error ? error.name : "unknown");

const MAX_SKEW_MS = 1000;

/** Commands carry deadlines and lanes due times, which other machines compare with their own clocks. */
export async function* checkClock(server: string, readTime: () => Promise<number>): Check {
  const before = Date.now();
  const theirs = await readTime();
  const skewMs = Math.max(before - theirs, theirs - Date.now());
  if (skewMs <= MAX_SKEW_MS) return;
  yield warning(
    `${server}'s clock is ${Math.round(skewMs / 1000)} s from this machine's.`,
    "Run NTP on every machine.",
  );
}
