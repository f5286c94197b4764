import { errors } from "@switchboard/shared/contract/errors";
import { findFiles } from "@switchboard/shared/files/files";
import { iso } from "@switchboard/shared/runtime/clock";
import type { MessageRow } from "@switchboard/shared/store/messages";
import type { Transaction } from "@switchboard/shared/store/transaction";
import { indexBy } from "@switchboard/shared/util/collections";
import type { Situation } from "../intake/lookup.ts";
import { expiry } from "../rules/rules.ts";
import { checkFilesLast, checkTimes } from "./intake.ts";

/** Gives a scheduled message another time. It must have been read under `holdSchedule`. */
export async function move({ sql, now }: Transaction, situation: Situation, message: MessageRow, to: string) {
  if (!message.scheduled) throw errors.notScheduled();
  const times = { send_at: new Date(Math.max(Date.parse(to), now)), expires_at: message.expires_at };
  const parts = message.plan ?? [];
  const files = await findFiles(
    sql,
    parts.flatMap(({ file }) => file?.id ?? []),
    now,
  );
  const byId = indexBy(files, ({ id }) => id);
  const breach = expiry(situation, message) ?? checkTimes(times, now) ?? checkFilesLast(times, parts, byId);
  if (breach) throw breach;
  const [moved] = await sql<[MessageRow]>`
    update messages set send_at = ${iso(times.send_at)}, due_in = null, updated_at = ${iso(now)} where id = ${message.id} returning *`;
  return moved;
}
