import { MINUTE } from "../contract/limits.ts";
import type { Database } from "../store/database.ts";
import type { Lane } from "./names.ts";

/** A commit can still land after its connection is lost, so one look is not enough. */
const WATCHED_MS = 5 * MINUTE;

/** Claims from transactions that failed. If one committed after all, nobody works its lanes until they are freed here. */
export class DoubtfulClaims {
  readonly #claims = new Map<string, { lanes: Lane[]; until: number }>();

  add(token: string, lanes: Lane[]): void {
    if (lanes.length > 0) this.#claims.set(token, { lanes, until: performance.now() + WATCHED_MS });
  }

  async free(sql: Database): Promise<void> {
    const claims = [...this.#claims];
    if (claims.length === 0) return;
    const lookedAt = performance.now();
    const names = claims.flatMap(([, { lanes }]) => lanes.map(({ name }) => name));
    await sql`
      update lanes set owner = null, token = null where name = any(array(
        select name from lanes where name = any(${names}::text[]) and token = any(${claims.map(([token]) => token)}::text[])
        for no key update skip locked))`;
    for (const [token, { until }] of claims) if (lookedAt > until) this.#claims.delete(token);
  }
}
