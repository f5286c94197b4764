import { afterEach, expect, test } from "vitest";
import { sharedServers } from "../cli/helpers.ts";
import { useCluster } from "../support/cluster.ts";
import { png, uploaded } from "../support/files.ts";
import { simulatorCall } from "../support/person.ts";
import { freePort, spawnSwitchboard, stopProcesses } from "../support/processes.ts";

const cluster = useCluster();
afterEach(stopProcesses);

async function doctor(settings = {}) {
  const env = { ...cluster.env, ...settings };
  const { code, stdout, stderr } = await spawnSwitchboard(["doctor", "--json"], { env }).exited;
  expect(stderr).toBe("");
  for (const secret of [env.SECRET_KEY, env.TELEGRAM_SANDBOX_TOKEN, env.DATABASE_URL, env.REDIS_URL, "hunter2"]) {
    expect(stdout).not.toContain(secret);
  }
  const { ok, findings } = JSON.parse(stdout);
  expect(code).toBe(ok ? 0 : 1);
  const said = (status) => findings.filter((it) => it.status === status).map((it) => `${it.check}: ${it.message}`);
  return { stdout, passed: said("ok"), warnings: said("warning"), failures: said("failure") };
}
const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test("a healthy cluster passes, and its bots are read as before", async () => {
  const { app, person, bot } = await cluster.liveChat();
  await uploaded(app, png());
  const { stdout, passed, failures } = await doctor();
  expect(failures).toEqual([]);
  expect(passed).toEqual(
    expect.arrayContaining(like(/api: 1 connected/, /gate: 1 alive/, /Files are read/, bot.username)),
  );
  expect(stdout).not.toContain(bot.token);
  await person.say("Still there");
  await app.nextEvent("message.received", ({ data }) => data.message.content.text === "Still there");
});

test("with nothing reachable and bad settings, it still reports each fault", async () => {
  const closed = `127.0.0.1:${await freePort()}`;
  const { failures, warnings } = await doctor({
    DATABASE_URL: `postgres://user:hunter2@${closed}/db`,
    REDIS_URL: `redis://:hunter2@${closed}`,
    S3_URL: `http://key:hunter2@${closed}/bucket`,
    CLAMAV_URL: `tcp://${closed}`,
    TELEGRAM_SANDBOX_TOKEN: `123456:${"hunter2".repeat(5)}`,
    PORT: "eighty",
    STREAMS_PER_KEY: "0",
    RETENTION_DAY: "30",
    HOST: "0.0.0.0",
    BASE_URL: "http://localhost:8080/v1/",
  });
  expect(failures).toEqual(
    like(/^settings: PORT/, /^settings: STREAMS/, /^postgres/, /^redis/, /^files: S3/, /^scanner/, /^bots.*refuses/),
  );
  expect(warnings).toEqual(like(/RETENTION_DAY is set/, /private network/, /loopback/, /ends in \/v1/));
});

test("it finds a wrong key and an old schema", async () => {
  const fresh = await sharedServers();
  const [wrongKey, unmigrated] = await Promise.all([
    doctor({ SECRET_KEY: "another key, also of 32 characters" }),
    doctor(fresh),
  ]);
  expect(wrongKey.failures).toEqual(like(/^secrets: SECRET_KEY is not the key/));
  expect(unmigrated.failures).toEqual(like(/^schema: .*switchboard migrate/));
});

test("it finds missing roles, stuck lanes, lost files and bots in trouble", async () => {
  const [hooked, troubled] = [await cluster.liveApp(), await cluster.liveApp()];
  await cluster.stopRole();
  // The simulator only records the address.
  await simulatorCall(
    cluster.simulator.url,
    "POST",
    `/bot${hooked.bot.token}/setWebhook?url=https://localhost/hunter2`,
  );
  const problem = { code: "polling_conflict", message: "Stop the other program.", since: "2026-01-01T00:00:00.000Z" };
  await cluster.sql`update senders set problem = ${cluster.sql.json(problem)} where id = ${troubled.sender.id}`;
  await cluster.sql`
    insert into lanes (name, kind, app_id, target, due_at, item)
    values ('stuck', 'webhook', '', 'we_1', now() - interval '5 minutes', '"dlv_1"')`;

  const { failures, warnings } = await doctor({ DATA_DIR: `${cluster.env.DATA_DIR}/other` });
  expect(failures).toEqual(
    like(
      /No gate/,
      /No dispatcher/,
      /No poller/,
      /No api/,
      /newest file/,
      `${hooked.sender.id}.*webhook`,
      /polling_conflict/,
    ),
  );
  expect(warnings).toContainEqual(expect.stringMatching(/webhook lanes: 1, by up to 5 min.*we_1/));
});
