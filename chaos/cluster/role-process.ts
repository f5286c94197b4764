import { type ChildProcess, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { projectPath } from "@switchboard/shared/util/project-path";

export const COMMAND = projectPath("apps", "cli", "dist", "switchboard.js");

// The shell becomes the role, and leaves a watcher that kills their process group when standard input closes.
// The kernel closes it however the run ends, so not even a frozen role is left behind.
const DIE_WITH_PARENT = 'exec 9<&0; (read -r _ <&9; kill -KILL 0) >/dev/null 2>&1 & exec "$@" </dev/null 9<&-';

/** The default grace period, and some slack. */
const STOP_WITHIN_MS = 35_000;
const READY_WITHIN_MS = 60_000;

interface Options {
  name: string;
  /** What Node is to run. It must log `"msg":"ready"` once it is up. */
  args: string[];
  env: Record<string, string>;
  dataDir: string;
  /** A role refuses to start without its servers, and is then started again, as a supervisor would. */
  serverWasAwaySince(time: number): boolean;
  onBadExit(description: string): void;
}

export type RoleProcess = ReturnType<typeof createRoleProcess>;

/** One place in the cluster, which a succession of processes fills. */
export function createRoleProcess({ name, args, env, dataDir, serverWasAwaySince, onBadExit }: Options) {
  const logFile = join(dataDir, `${name}.log`);
  const outputs = new EventEmitter();
  let child: ChildProcess | undefined;
  let ended: Promise<unknown> = Promise.resolve();
  let isAskedToEnd = false;
  let isRetired = false;

  /** Gives whether the process came up. */
  function launch(): Promise<boolean> {
    const script = ["-c", DIE_WITH_PARENT, "sh", process.execPath, ...args];
    const started = spawn("/bin/sh", script, { env, cwd: dataDir, detached: true });
    child = started;
    isAskedToEnd = false;
    const overdue = setTimeout(() => started.kill("SIGKILL"), READY_WITHIN_MS);
    let isReady = false;
    ended = new Promise((resolve) => started.once("exit", resolve));
    return new Promise((resolve) => {
      for (const output of [started.stdout, started.stderr]) {
        output.on("data", (chunk: Buffer) => {
          appendFileSync(logFile, chunk);
          if (chunk.includes('"msg":"thinking"')) outputs.emit("thinking");
          if (isReady || !chunk.includes('"msg":"ready"')) return;
          isReady = true;
          clearTimeout(overdue);
          resolve(true);
        });
      }
      started.once("exit", (status, signal) => {
        clearTimeout(overdue);
        if (isReady && !isAskedToEnd) onBadExit(`${name} exited by itself (${signal ?? status})`);
        if (!isReady && signal && !isAskedToEnd) onBadExit(`${name} hung or was killed while starting`);
        resolve(false);
      });
    });
  }

  async function end(signal: "SIGKILL" | "SIGTERM") {
    isAskedToEnd = true;
    child?.kill(signal);
    const overdue = setTimeout(() => {
      onBadExit(`${name} did not end on ${signal}`);
      child?.kill("SIGKILL");
    }, STOP_WITHIN_MS);
    await ended;
    clearTimeout(overdue);
  }

  return {
    name,
    async start() {
      for (let since = Date.now(); !isRetired && !(await launch()); since = Date.now()) {
        if (!isRetired && !serverWasAwaySince(since)) throw new Error(`${name} did not start: see ${logFile}`);
        await sleep(1000);
      }
    },
    end,
    /** For a replica: waits until it begins a turn, and gives whether it did in time. */
    beginsTurn: (withinMs: number) =>
      once(outputs, "thinking", { signal: AbortSignal.timeout(withinMs) }).then(Boolean, () => false),
    freeze: () => child?.kill("SIGSTOP"),
    thaw: () => child?.kill("SIGCONT"),
    retire() {
      isRetired = true;
      return end("SIGKILL");
    },
  };
}
