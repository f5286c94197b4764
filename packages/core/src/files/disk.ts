import { mkdir, open, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type ByteStore, MissingFileError } from "./store.ts";

export function createDiskStore(root: string): ByteStore {
  // An id ends in random characters, which spread the files over 1,024 folders. Markers stay at the top.
  const pathOf = (id: string) => (id.startsWith("store-") ? join(root, id) : join(root, id.slice(-2), id));

  return {
    // Written in place: nothing reads a file before its row is kept.
    async put(id, spool, signal) {
      const path = pathOf(id);
      const madeFolder = await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      const file = await open(path, "w", 0o600);
      try {
        for await (const chunk of spool.chunks()) await file.writeFile(chunk, { signal });
        await file.datasync();
      } finally {
        await file.close();
      }
      await syncFolder(dirname(path));
      if (madeFolder) await syncFolder(root);
    },
    async open(id) {
      const file = await open(pathOf(id)).catch((error: NodeJS.ErrnoException) => {
        throw error.code === "ENOENT" ? new MissingFileError(id) : error;
      });
      return file.createReadStream();
    },
    remove: (id) => rm(pathOf(id), { force: true }),
    close: async () => {},
  };
}

/** Makes a new name survive a power cut. Some file systems cannot sync a folder, and need not. */
async function syncFolder(path: string): Promise<void> {
  const folder = await open(path);
  await folder.sync().catch(() => {});
  await folder.close();
}
