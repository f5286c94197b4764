import { expect } from "vitest";

/** Waits until a table has this many rows whose `column` has this value. */
export function untilRows(cluster, table, column, value, count = 0) {
  const { sql } = cluster;
  const rows = () => sql`select from ${sql(table)} where ${sql(column)} = ${value}`;
  return expect.poll(rows, { timeout: 15_000, interval: 25, message: table }).toHaveLength(count);
}

/** Moves the clock by `days` and a little more, and waits for a whole pass of retention at the new time. */
export async function age(cluster, days) {
  // The last step of a pass removes this row. A pass that began before the move may take the first.
  for (const by of [{ days }, { minutes: 11 }]) {
    await cluster.sql`insert into removed_ids values ('ct_0', 'app_0', false)`;
    cluster.clock.advance(by);
    await untilRows(cluster, "removed_ids", "id", "ct_0");
  }
}
