import { spawn } from "node:child_process";
import { open, readFile } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import { freePort } from "../system/ports.ts";
import { lastLine } from "../system/programs.ts";
import type { Server } from "./server.ts";

interface Launch {
  url: string;
  command: string[];
  env?: NodeJS.ProcessEnv;
  account?: { uid: number; gid: number };
  /** Open files that the server inherits, as descriptors 3 and up. */
  descriptors?: number[];
}

interface Supervision {
  name: string;
  logFile: string;
  launch(port: number): Launch;
  answers(url: string): Promise<boolean>;
}

// The shell becomes the server, and leaves a watcher that interrupts it when standard input closes.
// The kernel closes that pipe when this process dies, so not even kill -9 leaves a server behind.
const STOP_WITH_PARENT = 'exec 9<&0; (read -r _ <&9; kill -INT $$; exit 0) & exec "$@" </dev/null 9<&-';

/** Another program took the port first, or the server of a killed `up` has not finished stopping. */
const PASSING_FAILURE = /already in use|already allocated|lock file .* already exists|is still in use/;
const RETRY_FOR_MS = 10_000;
/** Long enough for Postgres to replay its log after a power cut. */
const ANSWER_WITHIN_MS = 120_000;
const STOP_WITHIN_MS = 30_000;

/** Starts a server on a free port and waits until it answers. */
export async function supervise({ name, logFile, launch, answers }: Supervision): Promise<Server> {
  const retryUntil = Date.now() + RETRY_FOR_MS;
  for (;;) {
    const server = await spawnServer(launch(await freePort()), name, logFile);
    let ready = false;
    try {
      ready = await comesUp(server, answers);
    } finally {
      if (!ready) await server.stop();
    }
    if (ready) return server;
    const log = await readFile(logFile, "utf8");
    if (!PASSING_FAILURE.test(log) || Date.now() > retryUntil) throw new Error(complaint(log));
    await delay(200);
  }
}

async function spawnServer(launch: Launch, name: string, logFile: string): Promise<Server> {
  const { url, command, env, account, descriptors = [] } = launch;
  const log = await open(logFile, "w", 0o600);
  const child = spawn("/bin/sh", ["-c", STOP_WITH_PARENT, "sh", ...command], {
    // In a process group of its own, Ctrl-C does not reach it: the roles must stop before it does.
    detached: true,
    stdio: ["pipe", log.fd, log.fd, ...descriptors],
    cwd: "/",
    env,
    ...account,
  });
  const ended = new Promise((end) => child.once("exit", end).once("error", end)).then(() => ({ name, logFile }));
  await log.close();
  return {
    url,
    ended,
    async stop() {
      child.stdin?.destroy();
      const overdue = setTimeout(() => child.kill("SIGKILL"), STOP_WITHIN_MS);
      await ended;
      clearTimeout(overdue);
    },
  };
}

async function comesUp(server: Server, answers: Supervision["answers"]): Promise<boolean> {
  let running = true;
  void server.ended.then(() => {
    running = false;
  });
  const deadline = Date.now() + ANSWER_WITHIN_MS;
  while (running && Date.now() < deadline) {
    if (await answers(server.url)) return true;
    await delay(20);
  }
  return false;
}

function complaint(log: string): string {
  return /(?:FATAL|PANIC|[Ee]rror):\s+(.+)/.exec(log)?.[1] ?? (lastLine(log) || "it never answered");
}
