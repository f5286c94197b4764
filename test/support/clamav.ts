import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { freePort } from "./processes.ts";
import { describeWith, startServer } from "./programs.ts";

const MARK = "harmless text that the test scanner calls malware";

/** A PDF that the scanner of `useClamav`, and no other, reports. */
export const FLAGGED_PDF = Buffer.from(`%PDF-1.4\n% ${MARK}\n%%EOF\n`);
/** The most that this scanner reads of a file. */
export const SCAN_LIMIT_BYTES = 2 * 1024 * 1024;

export const describeWithClamav = describeWith("clamd", "install ClamAV (Debian's clamav-daemon)");

/**
 * A real clamd that knows one signature, for the enclosing `describeWithClamav`. Call it before
 * `useCluster({ env: clamav.env })`. `stop()` and `start()` make an outage.
 */
export function useClamav() {
  let folder: string;
  let port: number;
  let stop: (() => Promise<void>) | undefined;
  const clamav = {
    env: {},
    async start() {
      stop ??= await startServer("clamd", ["--config-file", join(folder, "clamd.conf")], folder, async () => {
        const socket = connect(port, "127.0.0.1").end("zPING\0");
        await once(socket, "data");
      });
    },
    async stop() {
      await stop?.();
      stop = undefined;
    },
  };
  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), "switchboard-clamd-"));
    port = await freePort();
    const settings = `Foreground yes
      DatabaseDirectory ${folder}
      TemporaryDirectory ${folder}
      TCPAddr 127.0.0.1
      TCPSocket ${port}
      StreamMaxLength ${SCAN_LIMIT_BYTES}
      MaxFileSize ${SCAN_LIMIT_BYTES}
      AlertExceedsMax yes\n`;
    await writeFile(join(folder, "clamd.conf"), settings.replace(/^ +/gm, ""));
    await writeFile(join(folder, "test.ndb"), `Switchboard.Test:0:*:${Buffer.from(MARK).toString("hex")}\n`);
    await clamav.start();
    clamav.env.CLAMAV_URL = `tcp://127.0.0.1:${port}`;
  });
  afterAll(async () => {
    await clamav.stop();
    await rm(folder, { recursive: true, force: true });
  });
  return clamav;
}
