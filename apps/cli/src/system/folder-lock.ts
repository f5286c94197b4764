import { createHash } from "node:crypto";
import { once } from "node:events";
import { realpath, rm } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { errorCode } from "./error-code.ts";

// The lock is a listening socket named after the folder. Unlike a pid file it ends with its
// holder, however that dies, so a start after a crash neither waits nor needs cleaning up after.

/** Linux names such sockets without a file. Elsewhere a dead holder leaves one behind. */
const HAS_ABSTRACT_SOCKETS = process.platform === "linux";

/** Returns the way to release the lock, or nothing if another holds it. */
export async function lockFolder(folder: string): Promise<(() => void) | undefined> {
  const address = await lockAddress(folder);
  if (!HAS_ABSTRACT_SOCKETS && !(await isFolderLocked(folder))) await rm(address, { force: true });
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    await once(server.listen(address), "listening");
    return () => server.close();
  } catch (error) {
    if (errorCode(error) === "EADDRINUSE") return undefined;
    throw error;
  }
}

export async function isFolderLocked(folder: string): Promise<boolean> {
  try {
    const socket = connect(await lockAddress(folder));
    await once(socket, "connect");
    socket.destroy();
    return true;
  } catch {
    return false;
  }
}

async function lockAddress(folder: string): Promise<string> {
  const digest = createHash("sha256").update(await realpath(folder));
  const name = `switchboard-${digest.digest("hex").slice(0, 24)}`;
  return HAS_ABSTRACT_SOCKETS ? `\0${name}` : join(tmpdir(), name);
}
