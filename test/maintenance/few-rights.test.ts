import { randomUUID } from "node:crypto";
import { afterEach, expect, onTestFinished, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { extraRole } from "../support/spec.ts";

const cluster = useCluster({ roles: ["api", "dispatcher", "poller"] });
afterEach(stopProcesses);

test("a user who may not end sessions still runs a gate, and the doctor warns of it", async ({ skip }) => {
  const { sql } = cluster;
  const [{ is_superuser }] = await sql`show is_superuser`;
  skip(is_superuser !== "on", "Only a superuser can take the right away");
  const name = `few_rights_${randomUUID().slice(0, 8)}`;
  await sql`create role ${sql(name)} login password 'few' in role pg_read_all_data, pg_write_all_data`;
  onTestFinished(() => sql`drop role ${sql(name)}`);
  const url = Object.assign(new URL(cluster.env.DATABASE_URL), { username: name, password: "few" }).href;
  const advice = async () =>
    (await spawnSwitchboard(["doctor"], { env: { ...cluster.env, DATABASE_URL: url } }).exited).stdout;

  expect(await advice()).not.toContain("cannot end its own sessions");
  await sql`revoke execute on function pg_terminate_backend(int, bigint) from public`;
  expect(await advice()).toContain("cannot end its own sessions");

  const gate = await extraRole(cluster, "gate", { DATABASE_URL: url, LOG_LEVEL: "silent" });
  const { app, person, conversation } = await cluster.liveChat();
  await app.post(`/v1/conversations/${conversation}/messages`, { content: "Still sent" });
  expect((await person.next()).text).toBe("Still sent");
  await gate.stop();
});
