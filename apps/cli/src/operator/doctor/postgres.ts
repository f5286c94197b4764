import { changeOf, staleSecrets } from "@switchboard/core/lifecycle/rekey";
import type { Database } from "@switchboard/shared/postgres/database";
import { describePostgres, readPostgresTime } from "@switchboard/shared/postgres/inspect";
import { readSecretKeyCheck } from "@switchboard/shared/runtime/installation";
import { createVault } from "@switchboard/shared/runtime/secrets";
import { type Check, checkClock, failure, ok, warning } from "./findings.ts";

/** What each process may open. */
const POOL = 10;

export async function* checkPostgres(sql: Database): Check {
  const { setting, mayEnd, used } = await describePostgres(sql);
  const version = `Postgres ${setting.server_version}`;
  yield Number(setting.server_version_num) >= 140_000
    ? ok(`${version}.`)
    : failure(`${version} is too old.`, "Use 14 or later.");
  if (setting.server_encoding !== "UTF8") {
    yield failure(`The database's encoding is ${setting.server_encoding}.`, "Create it with ENCODING 'UTF8'.");
  }
  if (setting.transaction_read_only === "on")
    yield failure("The database is read-only.", "Point DATABASE_URL at the primary.");
  for (const name of ["fsync", "synchronous_commit", "full_page_writes"].filter((name) => setting[name] === "off")) {
    yield warning(`${name} is off, so a crash can lose what was acknowledged.`, `Set ${name} = on.`);
  }
  if (setting.autovacuum === "off")
    yield warning("autovacuum is off, so the lanes will slow down.", "Set autovacuum = on.");
  if (!mayEnd) {
    yield warning(
      "The user in DATABASE_URL cannot end its own sessions, so a frozen process keeps its locks for longer.",
      "Let it execute pg_terminate_backend, and do not have it switch to another role.",
    );
  }

  const limit = Number(setting.max_connections) - Number(setting.superuser_reserved_connections);
  const connections = `${used} of ${limit} connections are in use.`;
  yield limit - used < POOL
    ? warning(connections, `Raise max_connections: each process may take ${POOL}.`)
    : ok(connections);
  yield* checkClock("Postgres", () => readPostgresTime(sql));
}

export async function* checkSecrets(sql: Database, secretKey: string, previousKey: string | undefined): Check {
  const vault = createVault(secretKey, previousKey);
  const installation = await readSecretKeyCheck(sql);
  if (!installation) return yield ok("No process has started yet: the first will bind the database to its SECRET_KEY.");
  const check = changeOf(vault, installation);
  if (check && !check.resealed) {
    return yield failure("SECRET_KEY is not the key that this database's secrets are encrypted with.", "Set that one.");
  }
  let behind = check ? 1 : 0;
  for await (const { id, resealed } of staleSecrets(sql, vault)) {
    if (resealed) behind++;
    else {
      const fix = "Set SECRET_KEY_PREVIOUS to the key that does, or connect the bot or make the endpoint again.";
      yield failure(`SECRET_KEY does not open a secret of ${id}.`, fix);
    }
  }
  if (behind > 0) {
    const fix = "Once every process has these two keys, run `switchboard rekey`.";
    yield warning(`Secrets still under SECRET_KEY_PREVIOUS: ${behind}.`, fix);
  } else yield ok(`SECRET_KEY is this database's key.${previousKey ? " Nothing is under SECRET_KEY_PREVIOUS." : ""}`);
}
