import { fileURLToPath } from "node:url";
import { afterEach, expect, test } from "vitest";
import { spawnNode, stopProcesses } from "../support/processes.ts";

afterEach(stopProcesses);

/** A command with two roles and a server, whose second role takes `stopMs` to stop. */
async function startCommand({ graceMs, stopMs }) {
  const script = `
    import { setTimeout as delay } from "node:timers/promises";
    import { runUntilStopped } from "@switchboard/cli/running/lifetime";
    setInterval(() => {}, 1000);
    await runUntilStopped(${graceMs}, async (lifetime) => {
      lifetime.afterStop(async () => console.log("server"));
      lifetime.onStop(async () => console.log("first role"));
      lifetime.onStop(async () => { console.log("second role"); await delay(${stopMs}); });
      console.log("started");
    });
    process.exit();`;
  const cwd = fileURLToPath(new URL("../..", import.meta.url));
  const command = spawnNode(["--import=tsx", "--input-type=module", "--eval", script], { cwd });
  await command.waitFor(/started/);
  return command;
}

test("one Ctrl-C that npm repeats stops the roles in reverse, then the servers", async () => {
  const command = await startCommand({ graceMs: 20_000, stopMs: 500 });
  command.pressCtrlC();
  await command.waitFor(/second role/);
  expect(await command.stop("SIGINT")).toMatchObject({ code: 0, stdout: "started\nsecond role\nfirst role\nserver\n" });
});

test("a role that outlasts the grace period does not keep the servers running", async () => {
  const command = await startCommand({ graceMs: 100, stopMs: 3_600_000 });
  expect(await command.stop()).toMatchObject({
    stdout: "started\nsecond role\nserver\n",
    stderr: expect.stringContaining("SHUTDOWN_GRACE_SECONDS"),
  });
});

test("pressing Ctrl-C again ends the command at once", async () => {
  const command = await startCommand({ graceMs: 3_600_000, stopMs: 3_600_000 });
  const pressing = setInterval(() => command.stop("SIGINT"), 100);
  const { code } = await command.exited;
  clearInterval(pressing);
  expect(code).toBe(130);
});
