// The process behind `startSwitchboard`: `up`, for as long as its parent stays connected.
import { rm } from "node:fs/promises";
import { parseSettings } from "@switchboard/channels/settings";
import { up } from "../commands/up.ts";
import { createAppWithKeys } from "../operator/apps.ts";
import type { Outcome } from "./launch.ts";

const tell = (outcome: Outcome) => new Promise((sent) => process.send?.(outcome, sent));

// The kernel closes the channel however the parent dies.
process.once("disconnect", () => process.emit("SIGTERM", "SIGTERM"));

let folder: string | undefined;
let isReady = false;
try {
  const settings = parseSettings(process.env);
  // Started by hand, this has no parent, and DATA_DIR is not ours to delete.
  if (process.send) folder = settings.dataDir;
  if (!process.connected) throw new Error("Only startSwitchboard runs this file.");
  await up(settings, {
    durable: false,
    async onReady(runtime, simulatorUrl) {
      if (!simulatorUrl) throw new Error("The simulator is not running.");
      const { test_key, live_key } = await createAppWithKeys(runtime, "Test agent");
      await tell({ ready: { url: settings.baseUrl, key: test_key, liveKey: live_key, simulatorUrl } });
      isReady = true;
    },
  });
} catch (error) {
  const failure = error instanceof Error ? error.message : String(error);
  if (isReady || !process.connected) console.error(failure);
  else await tell({ failure });
  process.exitCode = 1;
}
if (folder) await rm(folder, { recursive: true, force: true, maxRetries: 5 });
process.exit();
