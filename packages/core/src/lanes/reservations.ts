import type { Queryable } from "@switchboard/shared/postgres/database";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { ClaimedItem } from "./claim.ts";
import type { Lane } from "./names.ts";

// Work that may safely be done twice can travel with its wake-up. Its lane is made with a token and no owner, and for a few
// seconds no sweep takes it. Redis gives the wake-up to one worker, which starts at once and settles under that token.
// So a quick call needs neither a claim nor a load.

/** A new lane's announcement. */
export interface WakeUp<Item = unknown, Job = unknown> extends Lane {
  /** The first item, its job, and when that was read, in real time. */
  first?: { item: Item; position: string; job: Job; at: number };
}

/** A job that is older than this may be out of date, so its lane is claimed and loaded like any other. */
export const FRESH_WAKE_UP_MS = 100;

/** A call that takes longer than this gets a claim, long before the reservation ends. */
export const CLAIM_AFTER_MS = 250;

/** How long a reservation lasts. It is also how much later a lane starts if its wake-up is lost. */
export const reservationMs = ({ timing }: Runtime) => timing.leaseMs / 3;

/** Turns reservations into claims, under the same tokens. */
export async function claimReserved(sql: Queryable, owner: string, heads: ClaimedItem<unknown>[]): Promise<void> {
  await sql`
    update lanes set owner = ${owner} where name = any(array(
      select name from lanes where name = any(${heads.map(({ lane }) => lane.name)}::text[])
        and token = any(${heads.map(({ token }) => token)}::text[]) and owner is null
      order by name for no key update))`;
}
