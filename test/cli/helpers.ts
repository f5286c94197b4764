import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import postgres from "postgres";
import { expect, inject, onTestFinished } from "vitest";
import { freePort, spawnSwitchboard } from "../support/processes.ts";

/** Its name has a space and only its owner may enter it, which under root shuts out Postgres's account. */
export async function awkwardFolder() {
  const folder = await mkdtemp(join(tmpdir(), "switchboard test "));
  onTestFinished(() => rm(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export async function freePorts() {
  return { PORT: `${await freePort()}`, SIMULATOR_PORT: `${await freePort()}` };
}

export async function takenPort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return `${server.address().port}`;
}

/** The settings for an empty database and an unused prefix on the run's shared servers. */
export async function sharedServers() {
  const name = `cli_${randomUUID().replaceAll("-", "")}`;
  const sql = postgres(inject("databaseUrl"), { max: 1 });
  await sql`create database ${sql(name)}`;
  onTestFinished(async () => {
    await sql`drop database ${sql(name)} with (force)`;
    await sql.end();
  });
  const url = new URL(inject("databaseUrl"));
  url.pathname = name;
  return { DATABASE_URL: url.href, REDIS_URL: inject("redisUrl"), REDIS_PREFIX: name };
}

export async function startUp(cwd, settings = {}) {
  const env = { ...(await freePorts()), ...settings };
  const up = spawnSwitchboard(["up"], { cwd, env });
  await up.waitFor(/Switchboard is up/);
  return { ...up, base: `http://127.0.0.1:${env.PORT}` };
}

/** Checks that the command failed with one line and nothing else, and returns that line. */
export async function refusal(args, options) {
  const { code, stdout, stderr } = await spawnSwitchboard(args, options).exited;
  expect({ code, stdout, stderr }).toEqual({ code: 1, stdout: "", stderr: expect.stringMatching(/^.+\.\n$/) });
  return stderr;
}

function liveProcesses() {
  return execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,stat=,args="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith("Z"))
    .map(([pid, parent, , ...args]) => ({ pid: Number(pid), parent: Number(parent), command: args.join(" ") }));
}

export function descendantsOf(pid, all = liveProcesses()) {
  return all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...descendantsOf(child.pid, all)]);
}

export function survivors(processes) {
  return liveProcesses().filter((live) => processes.some(({ pid }) => pid === live.pid));
}
