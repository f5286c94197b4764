import type { MessageRow } from "@switchboard/core/messages/messages";
import { errors } from "@switchboard/shared/contract/errors";
import { DAY, MAX_SCHEDULE_DAYS } from "@switchboard/shared/contract/limits";
import type { Part } from "@switchboard/shared/contract/plan";
import type { Send } from "@switchboard/shared/contract/send";
import type { ServiceError } from "@switchboard/shared/contract/service-error";
import { iso } from "@switchboard/shared/runtime/clock";
import type { References } from "./references.ts";

type Times = Pick<MessageRow, "send_at" | "expires_at">;

/** A `send_at` that has passed means now, and leaves no trace. */
export function timingColumns({ if_latest, send_at, expires_at }: Send, now: number) {
  const scheduled = (send_at !== undefined && Date.parse(send_at) > now) || undefined;
  return {
    if_latest: typeof if_latest === "string" ? if_latest : undefined,
    scheduled,
    send_at: scheduled && new Date(send_at as string),
    expires_at: expires_at ? new Date(expires_at) : undefined,
  };
}

/** Why a send with these times could never leave, if so. */
export function checkTimes({ send_at, expires_at }: Times, now: number): ServiceError | undefined {
  // One that has expired already is the rules' to refuse.
  if (!send_at || (expires_at && expires_at.getTime() <= now)) return undefined;
  if (send_at.getTime() > now + MAX_SCHEDULE_DAYS * DAY) {
    return errors.invalid("send_at", `is more than ${MAX_SCHEDULE_DAYS} days ahead`, "Schedule it nearer the time.");
  }
  if (!expires_at || send_at < expires_at) return undefined;
  return errors.invalid("send_at", "must be before `expires_at`", `Choose a time before ${iso(expires_at)}.`);
}

export function checkFilesLast({ send_at }: Times, parts: Part[], files: References["files"]) {
  if (!send_at) return undefined;
  const gone = parts.map(({ file }) => file && files.get(file.id)).find((file) => file && file.expires_at <= send_at);
  return (
    gone &&
    errors.invalid(
      "send_at",
      `is after the message's file expires, at ${iso(gone.expires_at)}`,
      "Choose an earlier time, or upload the file nearer the time.",
    )
  );
}
