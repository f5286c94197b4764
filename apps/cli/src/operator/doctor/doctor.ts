import { existsSync } from "node:fs";
import { join } from "node:path";
import { withSimulator } from "@switchboard/channels/settings";
import { needsSimulator } from "@switchboard/channels/telegram/settings";
import { required, type Settings } from "@switchboard/shared/config/config";
import { type Database, explainUnreachable, openDatabase } from "@switchboard/shared/postgres/database";
import { checkSchema } from "@switchboard/shared/postgres/migrate";
import { createRedis, type Redis, untilConnected } from "@switchboard/shared/redis/redis";
import { refuseRestored } from "@switchboard/shared/runtime/installation";
import { withPrivateServers } from "../../settings/data-dir.ts";
import { readEnvironment } from "../../settings/read-settings.ts";
import { readIfPresent } from "../../system/files.ts";
import { type OutputOptions, print } from "../output.ts";
import { checkBots } from "./bots.ts";
import { checkFileStore, checkScanner } from "./files.ts";
import { type Check, type Finding, faultOf, ok, skipped, warning } from "./findings.ts";
import { checkPostgres, checkSecrets } from "./postgres.ts";
import { checkRedis } from "./redis.ts";
import { checkSettings, parseLeniently } from "./settings.ts";
import { checkSignIn } from "./sign-in.ts";
import { checkLanes, checkWorkers } from "./work.ts";

type Report = (Finding & { check: string })[];

export async function doctor(options: OutputOptions): Promise<void> {
  const findings = await examine();
  const countOf = (status: Finding["status"]) => findings.filter((finding) => finding.status === status).length;
  const lines = findings.flatMap(({ status, check, message, fix }) => [
    `${(status === "failure" ? "FAILURE" : status).padEnd(9)}${check.padEnd(10)}${message}`,
    ...(fix ? [`${"".padEnd(19)}${fix}`] : []),
  ]);
  const failures = countOf("failure");
  print(options, { ok: failures === 0, findings }, [
    ...lines,
    "",
    `Failures: ${failures}. Warnings: ${countOf("warning")}.`,
  ]);
  if (failures > 0) process.exitCode = 1;
}

/** Opens no runtime: that stops at the first fault, and writes to a new database. */
async function examine(): Promise<Report> {
  const report: Report = [];
  async function run(check: string, start: (() => Check) | undefined) {
    try {
      if (!start) report.push({ check, ...skipped("This needs the database, with its schema.") });
      for await (const finding of start?.() ?? []) report.push({ check, ...finding });
    } catch (error) {
      report.push({ check, ...faultOf(error) });
    }
  }

  const { environment, doubts } = await readEnvironment();
  const parsed = parseLeniently(environment);
  const settings = await withWhatUpKeeps(parsed.settings);
  const opened: { sql?: Database; redis?: Redis } = {};
  const working: typeof opened = {};

  await run("settings", () =>
    checkSettings(environment, settings, [
      ...parsed.invalid,
      ...doubts.map((doubt) => warning(doubt, "Correct .env.")),
    ]),
  );
  await run("postgres", async function* () {
    opened.sql = await openDatabase(
      required("DATABASE_URL", settings.databaseUrl, "the address of your Postgres"),
      "doctor",
    );
    yield* checkPostgres(opened.sql);
  });
  await run("redis", async function* () {
    opened.redis = createRedis(required("REDIS_URL", settings.redisUrl, "the address of your Redis"), () => {});
    await untilConnected(opened.redis);
    working.redis = opened.redis;
    yield* checkRedis(opened.redis);
  });
  await run("schema", async function* () {
    if (!opened.sql) return yield skipped("This needs the database.");
    await checkSchema(opened.sql).catch(explainUnreachable);
    working.sql = opened.sql;
    yield ok("The schema is up to date.");
    await refuseRestored(opened.sql);
  });
  const { sql, redis } = working;
  await run("secrets", async function* () {
    const key = required("SECRET_KEY", settings.secretKey, "the key that every role has");
    if (sql) yield* checkSecrets(sql, key, settings.previousSecretKey);
    else yield skipped("This needs the database, with its schema.");
  });
  await run("workers", sql && (() => checkWorkers(sql, redis, settings.redisPrefix)));
  await run("lanes", sql && (() => checkLanes(sql)));
  await run("files", () => checkFileStore(settings, sql));
  await run("scanner", () => checkScanner(settings));
  await run("bots", () => checkBots(settings, sql));
  await run("sign-in", () => checkSignIn(settings));

  opened.redis?.disconnect();
  await opened.sql?.end({ timeout: 2 });
  return report;
}

/** Beside `up`: its servers, its key, and its simulator, whose tokens must not go to Telegram. */
async function withWhatUpKeeps(given: Settings): Promise<Settings> {
  const settings = await withPrivateServers(given).catch(() => given);
  const { dataDir } = settings;
  const keptKey = await readIfPresent(join(dataDir, "secret-key")).catch(() => undefined);
  const simulated = needsSimulator(settings) && existsSync(join(dataDir, "simulator"));
  const keyed = { ...settings, secretKey: settings.secretKey ?? keptKey?.trim() };
  return simulated ? withSimulator(keyed, { url: `http://127.0.0.1:${settings.simulatorPort}` }) : keyed;
}
