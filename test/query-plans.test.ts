import { expect, test } from "vitest";
import { useCluster } from "./support/cluster.ts";
import { echo, subscribe } from "./support/receiver.ts";

// Sweeps read every lane that is due, so they run no more often than in production.
const cluster = useCluster({ tempo: { sweepMs: 2000, heartbeatMs: 1000 } });
const PEOPLE = 400;

test("statements planned on empty tables do not walk whole indexes as the tables grow", async () => {
  const { app, bot } = await cluster.liveApp();
  await subscribe(app, echo);
  const people = Array.from({ length: PEOPLE }, () => cluster.person(bot.username));
  for (const text of ["first", "second"]) {
    for (let start = 0; start < PEOPLE; start += 10) {
      await Promise.all(people.slice(start, start + 10).map((person) => person.say(text).then(person.next)));
    }
  }
  // A connection reports its counts when it closes.
  await cluster.stopRole();
  const others = () => cluster.sql`
    select from pg_stat_activity where datname = current_database() and application_name ~ '^switchboard (?!test)'`;
  await expect.poll(others).toHaveLength(0);

  const tables = await cluster.sql`
    select relname, n_tup_ins::int as inserted,
      (seq_tup_read + (select sum(idx_tup_read) from pg_stat_user_indexes i where i.relid = t.relid))::int as read
    from pg_stat_user_tables t`;
  expect(tables.find(({ relname }) => relname === "messages").inserted).toBe(4 * PEOPLE);
  expect(tables.filter(({ read }) => read > 50 * 2 * PEOPLE)).toEqual([]);
});
