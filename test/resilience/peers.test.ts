import { agreedRetentionDays } from "@switchboard/core/retention/schedule";
import { migrate } from "@switchboard/shared/postgres/migrate";
import { refuseCopy } from "@switchboard/shared/runtime/pulse";
import { afterEach, describe, expect, onTestFinished, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { spawnSwitchboard, stopProcesses } from "../support/processes.ts";
import { echo, subscribe } from "../support/receiver.ts";
import { eventually, extraRole, pauseRole } from "../support/spec.ts";

afterEach(stopProcesses);

const TEXTS = ["1", "2", "3", "4", "5", "6"];

async function expectEchoes({ person }) {
  for (const text of TEXTS) {
    await person.say(text);
    expect((await person.next()).text).toBe(text);
  }
}

describe("two clusters with one Redis and one prefix", () => {
  const env = { REDIS_PREFIX: `shared_${process.pid}` };
  const [one, other] = [useCluster({ env }), useCluster({ env })];

  test("each answers its own people", async () => {
    for (const cluster of [one, other]) {
      const chat = await cluster.liveChat();
      await subscribe(chat.app, echo);
      await expectEchoes(chat);
      expect(cluster.runtime.redisKey("x")).toMatch(new RegExp(`^${env.REDIS_PREFIX}:`));
    }
  });

  test("a database that only looks like the original's is refused while that one runs", async () => {
    await refuseCopy(one.runtime);
    await expect(refuseCopy({ ...other.runtime, redisKey: one.runtime.redisKey })).rejects.toThrow("restored --copy");
  });

  test("a start refuses an encoding that would lose text", async () => {
    const url = new URL(one.env.DATABASE_URL);
    const name = `${url.pathname.slice(1)}_latin`;
    await one.sql`create database ${one.sql(name)} encoding 'LATIN1' locale 'C' template template0`;
    onTestFinished(async () => void (await one.sql`drop database ${one.sql(name)} with (force)`));
    url.pathname = name;
    await expect(migrate(url.href)).rejects.toThrow("encoding is LATIN1");
  });
});

describe("workers whose settings differ", () => {
  const cluster = useCluster({ env: { WHATSAPP_ENABLED: "true" } });
  const WITHOUT = { WHATSAPP_ENABLED: "false" };

  test("leave the work to their peers, and doctor names them", async () => {
    const chat = await cluster.numberChat();
    await subscribe(chat.app, echo);
    const gate = await extraRole(cluster, "gate", WITHOUT);
    await extraRole(cluster, "poller", { ...WITHOUT, RETENTION_DAYS: "45" });
    await extraRole(cluster, "dispatcher", { WEBHOOK_ALLOW_PRIVATE: "false" });
    await expectEchoes(chat);
    expect(await gate.runtime.metrics.text()).not.toContain("not_implemented");
    expect(await cluster.sql`select from webhook_deliveries where jsonb_array_length(attempts) > 1`).toHaveLength(0);

    const { stdout } = await spawnSwitchboard(["doctor"], { env: cluster.env }).exited;
    expect(stdout).toMatch(/The gate wrk_\w+ \(.*pid \d+\) takes no work, because of its WHATSAPP_ENABLED/);
    expect(stdout).toMatch(/The dispatcher .* because of its WEBHOOK_ALLOW_PRIVATE/);
    expect(stdout).toMatch(/RETENTION_DAYS differs from the other workers' on: poller/);
    const stored = JSON.stringify(await cluster.sql`select * from workers`);
    for (const name of ["SECRET_KEY", "TELEGRAM_SANDBOX_TOKEN"]) expect(stored).not.toContain(cluster.env[name]);
  });

  test("a gate steps in for what it can do, and the rest waits for one that can", async () => {
    const [whatsapp, telegram] = [await cluster.numberChat(), await cluster.liveChat()];
    for (const { app } of [whatsapp, telegram]) await subscribe(app, echo);
    const resume = await pauseRole(cluster, "gate");
    await extraRole(cluster, "gate", WITHOUT);
    await whatsapp.person.say("Waits");
    await expectEchoes(telegram);
    const waiting = () => cluster.sql`select status from webhook_deliveries where waiting_reply is not null`;
    await eventually(waiting).toMatchObject([{ status: "pending" }]);
    await resume();
    await eventually(() => cluster.sql`select from workers where standby is not null`).toHaveLength(1);
    cluster.clock.advance({ seconds: 10 });
    expect((await whatsapp.person.next()).text).toBe("Waits");
  });

  test("retention goes by the longest of them, and by a gate's for an hour more", async () => {
    const hasty = { ...cluster.runtime, config: { ...cluster.runtime.config, retentionDays: 1 } };
    expect(await agreedRetentionDays(hasty)).toBe(90);
    await agreedRetentionDays(cluster.runtime);
    await cluster.stopRole();
    expect(await agreedRetentionDays(hasty)).toBe(90);
    cluster.clock.advance({ minutes: 61 });
    expect(await agreedRetentionDays(hasty)).toBe(1);
  });
});
