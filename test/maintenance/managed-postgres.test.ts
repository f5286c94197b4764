import { chmod, chown, mkdir, mkdtemp, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { obtainServers } from "@switchboard/cli/servers/servers";
import { isRoot, run } from "@switchboard/cli/system/programs";
import { type Database, openDatabase, openPostgres } from "@switchboard/shared/postgres/database";
import { migrate } from "@switchboard/shared/postgres/migrate";
import { transact } from "@switchboard/shared/runtime/transaction";
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { freePort } from "../support/processes.ts";
import { describeWith, startServer } from "../support/programs.ts";
import { echo, subscribe } from "../support/receiver.ts";
import { times } from "../support/spec.ts";
import { turnsOf } from "../support/turns.ts";

const HELD = {
  application_name: "switchboard test",
  lock_timeout: "2000",
  idle_in_transaction_session_timeout: "5000",

  jit: "off",
  random_page_cost: "1",
  plan_cache_mode: "force_custom_plan",
};

let folder: string;
beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), "switchboard-managed-"));
  // Under root the servers run as nobody.
  await chmod(folder, 0o755);
});
afterAll(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));

async function makeCertificate(where) {
  const [key, certificate] = [join(where, "server.key"), join(where, "server.crt")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test";
  const names = ["-addext", "subjectAltName=IP:127.0.0.1"];
  await run("openssl", [...request.split(" "), ...names, "-keyout", key, "-out", certificate]);
  return { key, certificate };
}

async function open(url, limits = undefined) {
  const sql = await openDatabase(url, "test", limits);
  onTestFinished(() => sql.end({ timeout: 0 }));
  return sql;
}

async function settingsOf(sql) {
  const found = await sql`select name, setting from pg_settings where name = any(${Object.keys(HELD)}::text[])`;
  return Object.fromEntries(found.map(({ name, setting }) => [name, setting]));
}

describeWith("openssl", "install OpenSSL")("a Postgres with rules about TLS", () => {
  let servers: Awaited<ReturnType<typeof obtainServers>>;
  let admin: Database;
  const isEncrypted = async (sql) => (await sql`select ssl from pg_stat_ssl where pid = pg_backend_pid()`)[0].ssl;

  beforeAll(async () => {
    const dataDir = join(folder, "tls");
    await mkdir(dataDir);
    servers = await obtainServers({ dataDir, redisUrl: inject("redisUrl"), durable: false, report() {} });
    const data = join(dataDir, "postgres");
    const { uid, gid } = await stat(data);
    await chown((await makeCertificate(data)).key, uid, gid);
    admin = openPostgres(servers.databaseUrl, { max: 1 });
    await admin`alter system set ssl = on`;
    const rules = ["hostssl postgres all all scram-sha-256", "hostnossl template1 all all scram-sha-256"];
    await writeFile(join(data, "pg_hba.conf"), `${rules.join("\n")}\n`);
    await admin`select pg_reload_conf()`;
    while ((await admin`show ssl`)[0].ssl !== "on");
  }, 120_000);
  afterAll(async () => {
    await admin?.end();
    await servers?.stop();
  });

  test("one that demands it is migrated and used with no sslmode", async () => {
    expect((await migrate(servers.databaseUrl)).applied).toBeGreaterThan(0);
    const sql = await open(servers.databaseUrl);
    expect([await isEncrypted(sql), await settingsOf(sql)]).toEqual([true, HELD]);
  });

  test("an sslmode is obeyed, and a refusal names the one to set", async () => {
    const url = servers.databaseUrl;
    await expect(open(`${url}?sslmode=disable`)).rejects.toThrow("set sslmode=require");
    await expect(migrate(`${url}?sslmode=disable`)).rejects.toThrow("set sslmode=require");
    await expect(open(`${url}?sslmode=verify-full`)).rejects.toThrow("correct sslmode");
    await expect(open(url.replace(/:\w+@/, ":wrong@"))).rejects.toThrow("user or password");
    const plainOnly = url.replace(/postgres$/, "template1");
    await expect(open(plainOnly)).rejects.toThrow("set sslmode=disable");
    expect(await isEncrypted(await open(`${plainOnly}?sslmode=disable`))).toBe(false);
  });
});

describeWith("pgbouncer", "install PgBouncer (Debian's pgbouncer)")("behind PgBouncer", () => {
  const cluster = useCluster({ roles: [] });
  const DROPPING = `ignore_startup_parameters = ${Object.keys(HELD).slice(1).join()}`;

  async function startPooler(...lines) {
    const url = new URL(cluster.env.DATABASE_URL);
    const port = await freePort();
    const [users, config] = [join(folder, `${port}.users`), join(folder, `${port}.ini`)];
    await writeFile(users, `"${decodeURIComponent(url.username)}" "${decodeURIComponent(url.password)}"\n`);
    const settings = [
      "[databases]",
      `${url.pathname.slice(1)} = host=${url.hostname} port=${url.port || 5432}`,
      "[pgbouncer]",
      "listen_addr = 127.0.0.1",
      `listen_port = ${port}`,
      "unix_socket_dir =",
      `auth_type = ${url.password ? "scram-sha-256" : "trust"}`,
      `auth_file = ${users}`,
      "default_pool_size = 60",
      ...(isRoot() ? ["user = nobody"] : []),
      ...lines,
    ];
    await writeFile(config, `${settings.join("\n")}\n`);
    url.host = `127.0.0.1:${port}`;
    const stop = await startServer("pgbouncer", [config], folder, async () => {
      const sql = openPostgres(url.href, { max: 1, connect_timeout: 1, fetch_types: false });
      await sql`select 1`.simple().finally(() => sql.end({ timeout: 0 }));
    });
    onTestFinished(stop);
    return url.href;
  }

  test.each([
    ["session", ""],
    ["session", DROPPING],
    ["transaction", ""],
    ["transaction", DROPPING],
  ])("in %s mode with %j, a message makes the round trip, and no setting reaches a neighbour", async (mode, line) => {
    const DATABASE_URL = await startPooler(`pool_mode = ${mode}`, line);
    expect((await migrate(DATABASE_URL)).applied).toBe(0);
    try {
      for (const role of ["poller", "gate", "dispatcher"]) await cluster.start(role, { DATABASE_URL });
      const { runtime } = await cluster.start("api", { DATABASE_URL });
      const { lock_timeout, idle_in_transaction_session_timeout, random_page_cost } = HELD;
      expect(await transact(runtime, ({ sql }) => settingsOf(sql))).toMatchObject({
        lock_timeout,
        idle_in_transaction_session_timeout,
        random_page_cost,
      });
      const { app, person } = await cluster.chat();
      await subscribe(app, echo);
      await person.say("Through the pooler");
      expect((await person.next()).text).toBe("Through the pooler");
    } finally {
      await cluster.stopRole();
    }
    const neighbour = openPostgres(DATABASE_URL, { max: 1, prepare: false });
    onTestFinished(() => neighbour.end({ timeout: 0 }));
    expect(await settingsOf(neighbour)).toMatchObject({ lock_timeout: "0", plan_cache_mode: "auto" });
  });

  test("in transaction mode, many people at once are each answered, by a webhook and through turns", async () => {
    const DATABASE_URL = await startPooler("pool_mode = transaction");
    onTestFinished(() => cluster.stopRole());
    for (const role of ["poller", "gate", "dispatcher", "api"]) await cluster.start(role, { DATABASE_URL });
    const [hooked, claiming] = [await cluster.liveApp(), await cluster.liveApp()];
    await subscribe(hooked.app, echo, { merge_window_ms: 100 });
    const { next, answer } = turnsOf(claiming.app);
    async function claimOne() {
      const turn = await next();
      expect((await answer(turn, { reply: turn.text })).status).toBe(200);
      expect((await claiming.app.get("/v1/contacts")).status).toBe(200);
    }
    await Promise.all([
      times(40, claimOne),
      ...[hooked, claiming].map(({ bot }) =>
        times(40, async () => {
          const person = cluster.person(bot.username);
          await person.say("Through the pooler");
          expect((await person.next()).text).toBe("Through the pooler");
        }),
      ),
    ]);
  });

  test("a pooler that demands TLS gets it, and its certificate is checked if sslmode says so", async () => {
    const { key, certificate } = await makeCertificate(folder);
    await chmod(key, 0o644);
    const url = await startPooler(
      "client_tls_sslmode = require",
      `client_tls_key_file = ${key}`,
      `client_tls_cert_file = ${certificate}`,
    );
    for (const query of ["", "?sslmode=require", `?sslmode=verify-full&sslrootcert=${certificate}`]) {
      expect(await (await open(url + query))`select 1`).toHaveLength(1);
    }
    await expect(open(`${url}?sslmode=verify-full`)).rejects.toThrow("correct sslmode");
    await expect(open(`${url}?sslmode=disable`)).rejects.toThrow("set sslmode=require");
    await expect(open(url.replace(/\w+$/, "other"))).rejects.toThrow("does not exist");
  });
});
