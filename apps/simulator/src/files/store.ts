import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";

/** Bytes in the store, with what the sender said about them. */
export interface Upload {
  id: string;
  size: number;
  filename?: string;
  declaredType?: string;
}

/** The bytes of files, always on disk: without a data folder, in a temporary one that goes when the simulator stops. */
export class FileStore {
  #folder: string | undefined;
  #isTemporary = false;
  #isClosed = false;

  /** Also removes the uploads that a crash left without a message. */
  keepIn(folder: string, isInUse: (id: string) => boolean): void {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.#folder = folder;
    for (const id of fs.readdirSync(folder)) if (!isInUse(id)) this.remove(id);
  }

  get folder(): string {
    if (this.#isClosed) throw new Error("The simulator has stopped.");
    if (this.#folder === undefined) {
      this.#folder = fs.mkdtempSync(join(tmpdir(), "switchboard-simulator-"));
      this.#isTemporary = true;
    }
    return this.#folder;
  }

  path(id: string): string {
    return join(this.folder, id);
  }

  async write(bytes: Iterable<Buffer> | AsyncIterable<Buffer>): Promise<Upload> {
    const id = `BQAC${randomBytes(18).toString("hex")}`;
    // Opened at once, so that the file cannot appear after a failure has removed it.
    const file = fs.createWriteStream("", { fd: fs.openSync(this.path(id), "wx") });
    try {
      await pipeline(bytes, file);
    } catch (error) {
      this.remove(id);
      throw error;
    }
    return { id, size: file.bytesWritten };
  }

  /** Pads with zeros, which take no room on most file systems. */
  resize(upload: Upload, size: number): Upload {
    fs.truncateSync(this.path(upload.id), size);
    return { ...upload, size };
  }

  remove(id: string): void {
    if (this.#folder !== undefined) fs.rmSync(join(this.#folder, id), { force: true });
  }

  close(): void {
    this.#isClosed = true;
    if (this.#isTemporary && this.#folder) fs.rmSync(this.#folder, { recursive: true, force: true });
  }
}
