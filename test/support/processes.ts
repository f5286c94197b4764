import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { tmpdir } from "node:os";
import { fileURLToPath } from "node:url";
import { lastingPort } from "../../chaos/cluster/ports.ts";

/** For a server that listens later, listens again, or is still called once closed. Each worker has its own ports. */
export const freePort = () => lastingPort(Number(process.env.VITEST_POOL_ID ?? 0));

const BUNDLE = fileURLToPath(new URL("../../apps/cli/dist/switchboard.js", import.meta.url));

/** What finds programs and caches is passed on. The developer's own settings, such as a real bot token, are not. */
const INHERITED = /^(PATH|HOME|TMPDIR|XDG_\w+|DOCKER_\w+|CONDA\w+|MAMBA\w+|SSL_\w+|\w+_PROXY)$/i;

const running = new Set<ReturnType<typeof spawnNode>>();

/** Runs the built `switchboard` command. Pair it with `afterEach(stopProcesses)`. */
export function spawnSwitchboard(args: string[], options = {}) {
  return spawnNode([BUNDLE, ...args], options);
}

export function spawnNode(
  args: string[],
  { env = {}, cwd = tmpdir(), input = undefined, program = process.execPath } = {},
) {
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
  // In a process group of its own, as a shell would start it.
  const child = spawn(program, args, {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
    detached: true,
  });
  if (input !== undefined) child.stdin.end(input);
  const printed = { stdout: "", stderr: "" };
  const changes = new EventEmitter();
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      printed[stream] += text;
      changes.emit("change");
    });
  }
  const exited = once(child, "close").then(([code, signal]) => {
    running.delete(handle);
    changes.emit("change");
    return { code, signal, ...printed };
  });
  const output = () => printed.stdout + printed.stderr;

  const handle = {
    pid: child.pid,
    /** Resolves with `{code, signal, stdout, stderr}`. */
    exited,
    output,
    /** Resolves with the match once the output has one, and rejects if the process ends first. */
    async waitFor(pattern: RegExp) {
      while (!pattern.test(output())) {
        if (!running.has(handle)) throw new Error(`The process ended without printing ${pattern}:\n${output()}`);
        await once(changes, "change");
      }
      return pattern.exec(output());
    },
    write: (text) => void child.stdin.write(text),
    closeStdout: () => void child.stdout.destroy(),
    /** Signals the process alone, and waits for its end. */
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return exited;
    },
    /** Signals the whole process group, as a terminal does. */
    pressCtrlC() {
      process.kill(-child.pid, "SIGINT");
      return exited;
    },
  };
  running.add(handle);
  return handle;
}

/** Stops whatever a test left running: politely, then by force. */
export async function stopProcesses() {
  await Promise.all(
    [...running].map(async (handle) => {
      const overdue = setTimeout(() => process.kill(-handle.pid, "SIGKILL"), 10_000);
      await handle.stop();
      clearTimeout(overdue);
    }),
  );
}
