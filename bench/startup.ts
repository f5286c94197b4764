import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort } from "@switchboard/cli/system/ports";
import { eachRun, spreadOf } from "./support/figures.ts";
import { descendantsMb, residentMb } from "./support/memory.ts";
import { scaled } from "./support/runs.ts";
import { COMMAND } from "./support/service.ts";

/** Starts `up` with its own servers and simulator, leaves it alone for `idleMs`, and stops it. */
async function runUp(dataDir: string, idleMs: number) {
  const [port, simulatorPort] = await Promise.all([freePort(), freePort()]);
  const { PATH, HOME } = process.env;
  const env = { PATH, HOME, DATA_DIR: dataDir, PORT: String(port), SIMULATOR_PORT: String(simulatorPort) };
  const started = performance.now();
  const child = spawn(process.execPath, [COMMAND, "up"], { env, cwd: dataDir, stdio: ["ignore", "pipe", "pipe"] });
  let complaints = "";
  child.stderr.on("data", (chunk) => {
    complaints += chunk;
  });
  const ended = once(child, "close");
  try {
    await new Promise<void>((resolve, reject) => {
      createInterface(child.stdout).on("line", (line) => line.startsWith("Switchboard is up") && resolve());
      ended.then(() => reject(new Error(`up ended before it was ready: ${complaints}`)), reject);
    });
    const answer = await fetch(`http://127.0.0.1:${port}/readyz`);
    if (!answer.ok) throw new Error(`up said that it was ready, but /readyz gave ${answer.status}`);
    const seconds = (performance.now() - started) / 1000;
    await sleep(idleMs);
    if (child.exitCode !== null || !child.pid) throw new Error(`up ended while idle: ${complaints}`);
    return { seconds, megabytes: residentMb(child.pid) + descendantsMb(child.pid) };
  } finally {
    child.kill();
    await ended;
  }
}

/** `switchboard up` on a data folder that it has used before: the time until it answers, and its memory 5 seconds on. */
export async function startup(): Promise<void> {
  const dataDir = await mkdtemp(join(tmpdir(), "switchboard-bench-"));
  try {
    await runUp(dataDir, 0);
    const runs = await eachRun(() => runUp(dataDir, scaled(5000)));
    console.log(`  seconds until ready: ${spreadOf(runs, "seconds", 2)}; target: 3`);
    console.log(`  MB when idle, with Postgres and Redis: ${spreadOf(runs, "megabytes")}; target: under 400`);
  } finally {
    await rm(dataDir, { recursive: true, force: true });
  }
}
