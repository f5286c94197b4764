import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { resolve } from "node:path";
import { requireConfig } from "@switchboard/shared/config/config";
import { SetupError } from "@switchboard/shared/config/setup-error";
import { expect, onTestFinished, test } from "vitest";
import { parseSettings } from "./settings.ts";

test("with nothing set, the service listens on loopback and trusts no proxy", () => {
  expect(parseSettings({})).toMatchObject({
    host: "127.0.0.1",
    port: 8080,
    baseUrl: "http://127.0.0.1:8080",
    simulatorPort: 8081,
    dataDir: resolve(".data"),
    trustedProxies: [],
    webhookAllowPrivate: undefined,
    shutdownGraceMs: 25_000,
  });
});

test("an empty variable counts as unset", () => {
  expect(parseSettings({ PORT: "", SECRET_KEY: "  ", BASE_URL: '""' })).toEqual(parseSettings({}));
});

test.each([
  [{ PORT: ' "9000"\r' }, { port: 9000, simulatorPort: 9001, baseUrl: "http://127.0.0.1:9000" }],
  [{ HOST: "0.0.0.0" }, { host: "0.0.0.0", baseUrl: "http://127.0.0.1:8080" }],
  [{ HOST: "::1" }, { baseUrl: "http://[::1]:8080" }],
  [{ BASE_URL: "https://example.com/chat//" }, { baseUrl: "https://example.com/chat" }],
  [{ BASE_URL: "HTTPS://Example.com:443/" }, { baseUrl: "https://example.com" }],
  [{ HOST: "[::1]" }, { host: "::1" }],
  [{ DATA_DIR: "~/data" }, { dataDir: resolve(homedir(), "data") }],
  [{ KEY_REQUESTS_PER_MINUTE: "12,000" }, { keyRequestsPerMinute: 12_000 }],
  [
    { WHATSAPP_ENABLED: "Y", LOG_LEVEL: "WARNING" },
    { values: { WHATSAPP_ENABLED: true }, logLevel: "warn" },
  ],
  [{ TELEGRAM_SANDBOX_TOKEN: "bot 123: abc" }, { values: { TELEGRAM_SANDBOX_TOKEN: "123:abc" } }],
  [{ REDIS_URL: "redis://:1/a#b?%@cache/2" }, { redisUrl: "redis://:1%2Fa%23b%3F%25@cache/2" }],
  [{ DATABASE_URL: "postgres://me:a/b@c@db/app?user=a@b" }, { databaseUrl: "postgres://me:a%2Fb%40c@db/app?user=a@b" }],
  [{ DATABASE_URL: "postgres://me:a%2Fb@one:1,[::1]:2/app" }, { databaseUrl: "postgres://me:a%2Fb@one:1,[::1]:2/app" }],
  [{ DATABASE_URL: "postgres:///app?host=/run/pg" }, { databaseUrl: "postgres:///app?host=/run/pg" }],
  [{ DATABASE_URL: "postgres://db:5432/my@app" }, { databaseUrl: "postgres://db:5432/my@app" }],
  [{ REDIS_URL: "redis://cache:6379/0/" }, { redisUrl: "redis://cache:6379/0/" }],
  [{ S3_URL: "https://KEY:a/b+c@s3.test/bucket" }, { s3Url: "https://KEY:a%2Fb%2Bc@s3.test/bucket" }],
  [{ LOG_LEVEL: "WARN" }, { logLevel: "warn" }],
  [{ SANDBOX_KEYS_PER_HOUR: "0" }, { sandboxKeysPerHour: 0 }],
  [{ WEBHOOK_ALLOW_PRIVATE: "False" }, { webhookAllowPrivate: false }],
  [{ WEBHOOK_ALLOW_PRIVATE: "1" }, { webhookAllowPrivate: true }],
  [{ WEBHOOK_ALLOW_PRIVATE: "10.0.0.0/8, fd00::1" }, { webhookAllowPrivate: ["10.0.0.0/8", "fd00::1/128"] }],
  [{ TRUSTED_PROXIES: "10.0.0.1" }, { trustedProxies: ["10.0.0.1/32"] }],
])("%j is read as %j", (environment, settings) => {
  expect(parseSettings(environment)).toMatchObject(settings);
});

test.each([
  ["PORT", "65536"],
  ["PORT", "80.5"],
  ["PORT", "-80"],
  ["HOST", "http://localhost"],
  ["BASE_URL", "chat.example.org"],
  ["BASE_URL", "https://example.org/?a=b"],
  ["DATABASE_URL", "mysql://me:hunter2@db/app"],
  ["REDIS_URL", "cache:6379"],
  ["HOST", "localhost:8080"],
  ["DATABASE_URL", "postgres://me:hunter"],
  ["DATABASE_URL", "postgres://me:a@b/c@db/app"],
  ["REDIS_URL", "redis://:a@b/c@cache"],
  ["TRUSTED_PROXIES", "10/8"],
  ["TRUSTED_PROXIES", "010.0.0.1"],
  ["REDIS_PREFIX", "a:*"],
  ["SECRET_KEY", "hunter2"],
  ["LOG_LEVEL", "loud"],
  ["TELEGRAM_SANDBOX_TOKEN", "hunter2"],
  ["TELEGRAM_SENDS_PER_SECOND", "0.5"],
  ["WEBHOOK_ALLOW_PRIVATE", "maybe"],
  ["TRUSTED_PROXIES", "10.0.0.0/33"],
  ["TRUSTED_PROXIES", "2"],
])("%s=%s is refused in one sentence that names the variable and not its value", (name, value) => {
  const parse = () => parseSettings({ [name]: value });
  expect(parse).toThrow(SetupError);
  expect(parse).toThrow(new RegExp(`^${name} is not valid: set it to .+\\.$`));
  expect(parse).not.toThrow(value);
});

test.each([
  ["“9000”", "curly quotes"],
  ["\u200e9000", "an invisible character"],
  ["9000 # the API", "a comment"],
])("PORT=%s is refused for holding %s", (PORT, cause) => {
  expect(() => parseSettings({ PORT })).toThrow(`as it holds ${cause}:`);
});

test.each(["DATABASE_URL", "REDIS_URL", "SECRET_KEY"])("a role needs %s", (name) => {
  const complete = { DATABASE_URL: "postgres://db/app", REDIS_URL: "redis://cache", SECRET_KEY: "k".repeat(32) };
  expect(() => requireConfig(parseSettings({ ...complete, [name]: undefined }))).toThrow(`${name} is not set`);
});

test("data that lies in a folder named ~ is not left behind for the home folder", () => {
  const [before, folder] = [process.cwd(), mkdtempSync(resolve(tmpdir(), "switchboard-config-"))];
  onTestFinished(() => {
    process.chdir(before);
    rmSync(folder, { recursive: true });
  });
  process.chdir(folder);
  mkdirSync("~/data", { recursive: true });
  expect(parseSettings({ DATA_DIR: "~/data" }).dataDir).toBe(resolve("~/data"));
});
