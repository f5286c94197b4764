import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { findPrograms, pathFolders } from "@switchboard/cli/system/programs";
import { describe, test } from "vitest";

const findProgram = (name) => findPrograms([name], [...pathFolders(), "/usr/sbin", "/usr/local/sbin"])[0];

/** A `describe` for tests that need a program. Without it they are skipped aloud, except in CI, where they fail. */
export function describeWith(program, howToGet) {
  const missing = `${program} is not on PATH: ${howToGet}`;
  return (name, defineTests) => {
    if (findProgram(program)) {
      describe(name, defineTests);
    } else if (process.env.CI) {
      test(name, () => {
        throw new Error(`These tests must run in CI, but ${missing}.`);
      });
    } else {
      process.stderr.write(`Skipping "${name}", because ${missing}.\n`);
      describe.skip(name, defineTests);
    }
  };
}

/** Starts a server and waits until `check` no longer throws. Gives the function that ends it. */
export async function startServer(program, args, cwd, check) {
  const child = spawn(findProgram(program), args, { cwd });
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (text) => (output = (output + text).slice(-4000)));
  const exited = once(child, "exit");
  const stop = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  for (const deadline = Date.now() + 60_000; ; await sleep(100)) {
    try {
      await check();
      return stop;
    } catch (cause) {
      if (child.exitCode === null && Date.now() < deadline) continue;
      await stop();
      throw new Error(`${program} did not start:\n${output}`, { cause });
    }
  }
}
