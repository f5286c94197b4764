import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { parseSettings } from "@switchboard/channels/settings";
import { Switchboard } from "@switchboard/client";
import { findKeys } from "@switchboard/core/access/keys";
import { createLoginLink } from "@switchboard/core/access/login-links";
import type { Settings } from "@switchboard/shared/config/config";
import { SetupError } from "@switchboard/shared/config/setup-error";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { createAppWithKeys } from "../operator/apps.ts";
import { readEnvironment, readSettings } from "../settings/read-settings.ts";
import { errorCode } from "../system/error-code.ts";
import { readIfPresent, writePrivateFile } from "../system/files.ts";
import { checkPorts } from "../system/ports.ts";
import { up } from "./up.ts";

/** Runs the service as `up` does, and beside it a command that is given its address and a key. */
export async function dev([program = "", ...args]: string[], { live }: { live?: boolean }): Promise<void> {
  const settings = await onFreePorts();
  await up(settings, {
    async onReady(runtime, _simulatorUrl, lifetime) {
      const { baseUrl, dataDir } = runtime.config;
      const keys = await keptKeys(runtime, join(dataDir, "dev-keys.json"));
      const key = live ? keys.live_key : keys.test_key;
      const { data: senders } = await new Switchboard({ url: baseUrl, key }).senders.list();
      const { url: signIn } = await createLoginLink(runtime, { email: null, operator: true });
      const lines = [
        ...senders.map(({ address }) => `  Chat       ${address.link}`),
        `  Dashboard  ${signIn}`,
        `  Manual     ${baseUrl}/docs`,
      ];
      const first =
        senders.length > 0 ? "Open the chat, tap Start and say something." : "Connect a sender in the dashboard.";
      console.log(`\n${first} Ctrl-C stops everything.\n\n${lines.join("\n")}\n`);

      const env = { NODE_ENV: "development", ...process.env, SWITCHBOARD_URL: baseUrl, SWITCHBOARD_KEY: key };
      // In a group of its own it is signalled once, by us. A watcher takes a second signal as the order to kill.
      const agent = spawn(program, args, { env, stdio: ["ignore", "inherit", "inherit"], detached: true });
      process.once("exit", () => signalGroup(agent.pid));
      const ended = once(agent, "exit").then(
        ([code, signal]) => `ended with ${signal ?? `status ${code}`}`,
        (error) => `cannot be run (${errorCode(error)})`,
      );
      void ended.then((how) => lifetime.fail(new SetupError(`${program} ${how}.`)));
      // The agent goes first, while the service can still take its turns back.
      lifetime.onStop(async () => agent.kill() && ended);
    },
  });
}

/** Ends what the command has left running, as a shell or npm does. */
function signalGroup(pid: number | undefined): void {
  try {
    if (pid) process.kill(-pid);
  } catch {
    // Nothing was left.
  }
}

/** Another service or project may have the usual ports. One that was chosen is kept, and refused if it is taken. */
async function onFreePorts(): Promise<Settings> {
  const settings = await readSettings();
  const { environment } = await readEnvironment();
  if (environment.PORT || environment.BASE_URL) return settings;
  for (let { port, host } = settings; ; port += 2) {
    const listeners = [port, port + 1].map((each) => ({ setting: "PORT", host, port: each }));
    const isFree = await checkPorts(listeners).then(
      () => true,
      () => false,
    );
    if (isFree || port > settings.port + 100) return parseSettings({ ...environment, PORT: `${port}` });
  }
}

/** The same app on every start, so that its chats go on. It has no allowance. */
async function keptKeys(runtime: Runtime, path: string): Promise<{ test_key: string; live_key: string }> {
  const kept = JSON.parse((await readIfPresent(path)) ?? "null");
  if (kept && (await findKeys(runtime.sql, { key: kept.test_key })).length > 0) return kept;
  const { test_key, live_key } = await createAppWithKeys(runtime, "My agent");
  await writePrivateFile(path, JSON.stringify({ test_key, live_key }));
  return { test_key, live_key };
}
