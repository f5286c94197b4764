import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SETTING_NAMES } from "@switchboard/channels/settings";
import { projectPath } from "@switchboard/shared/util/project-path";
import { freePort } from "../system/ports.ts";
import type { Addresses, StartOptions } from "./types.d.ts";

type Settings = NonNullable<StartOptions["settings"]>;

/** The one message that the service's process sends. */
export type Outcome = { ready: Addresses & { liveKey: string } } | { failure: string };

/** The folder is deleted at the end, and either of the others would turn the simulator off. */
const FIXED = ["DATA_DIR", "TELEGRAM_SANDBOX_TOKEN", "TELEGRAM_API_ROOT"];
const PORT_ATTEMPTS = 3;

export async function launchService(settings: Settings) {
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  for (const [name] of given) {
    if (!SETTING_NAMES.includes(name)) throw new Error(`${name} is not a setting: docs/running.md lists them.`);
    if (FIXED.includes(name)) throw new Error(`${name} cannot be set: a test has its own folder and the simulator.`);
  }
  for (let attempt = 1; ; attempt++) {
    const { outcome, stop } = await forkService(Object.fromEntries(given.map(([name, value]) => [name, `${value}`])));
    if ("ready" in outcome) return { ...outcome.ready, stop };
    await stop();
    // A port that was free can be taken before the service listens on it.
    if (attempt < PORT_ATTEMPTS && /already in use|are both/.test(outcome.failure)) continue;
    throw new Error(`Switchboard did not start: ${outcome.failure}`);
  }
}

async function forkService(settings: Record<string, string>) {
  // A developer's own database or bot token must never reach a test.
  const inherited = Object.entries(process.env).filter(([name]) => !SETTING_NAMES.includes(name));
  const ports = { PORT: `${await freePort()}`, SIMULATOR_PORT: `${await freePort()}` };
  const simulator = `http://127.0.0.1:${settings.SIMULATOR_PORT ?? ports.SIMULATOR_PORT}`;
  const roots = {
    WHATSAPP_API_ROOT: `${simulator}/graph/v25.0`,
    SLACK_API_ROOT: `${simulator}/slack/api`,
    DISCORD_API_ROOT: `${simulator}/discord/api`,
  };
  const folder = await mkdtemp(join(tmpdir(), "switchboard-testing-"));
  const child = fork(projectPath("apps", "cli", "dist", "testing-service.js"), {
    env: {
      ...Object.fromEntries(inherited),
      SHUTDOWN_GRACE_SECONDS: "2",
      ...ports,
      ...roots,
      ...settings,
      DATA_DIR: folder,
    },
    execArgv: [],
    // The log goes to stderr, since a test runner may be parsing stdout.
    stdio: ["ignore", 2, 2, "ipc"],
  });
  const exited = once(child, "exit");
  const outcome: Outcome = await Promise.race([
    once(child, "message").then(([message]) => message),
    exited.then(([code, signal]) => ({ failure: `its process ended with ${signal ?? `status ${code}`}.` })),
  ]);
  // A forgotten `stop` must not hang the tests: the service ends with this process.
  child.unref();
  child.channel?.unref();

  async function stop() {
    child.ref();
    if (child.connected) child.disconnect();
    await exited;
    // The service deletes it too, unless it was killed.
    await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }
  return { outcome, stop };
}
