import { createHash, randomUUID } from "node:crypto";
import { type FileHandle, mkdir, open, unlink } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";

const CHUNK_BYTES = 64 * 1024;

/** A file that has arrived in full but is not stored yet. Its holder closes it. */
export interface Spool {
  size: number;
  sha256: string;
  /** Fewer bytes than asked for at the end of the file. */
  read(position: number, length: number): Promise<Buffer>;
  /** The whole file through one buffer: a chunk is valid until the next is asked for. */
  chunks(): AsyncIterable<Buffer>;
  stream(): Readable;
  close(): Promise<void>;
}

/**
 * Writes a stream to a file with no name, which the system frees even if this process is killed.
 * Gives nothing if the stream is longer than `maxBytes`.
 */
export async function spoolStream(
  folder: string,
  source: AsyncIterable<Uint8Array>,
  maxBytes: number,
): Promise<Spool | undefined> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const path = join(folder, `spool-${randomUUID()}`);
  const handle = await open(path, "wx+", 0o600);
  let spool: Spool | undefined;
  try {
    await unlink(path);
    const hash = createHash("sha256");
    let size = 0;
    for await (const chunk of source) {
      size += chunk.length;
      if (size > maxBytes) return undefined;
      hash.update(chunk);
      await handle.writeFile(chunk);
    }
    spool = toSpool(handle, size, hash.digest("hex"));
    return spool;
  } finally {
    if (!spool) await handle.close();
  }
}

function toSpool(handle: FileHandle, size: number, sha256: string): Spool {
  async function readInto(buffer: Buffer, position: number): Promise<Buffer> {
    const { bytesRead } = await handle.read(buffer, 0, buffer.length, position);
    return buffer.subarray(0, bytesRead);
  }

  async function* readAll(nextBuffer: () => Buffer) {
    for (let position = 0; position < size; ) {
      const chunk = await readInto(nextBuffer(), position);
      if (chunk.length === 0) throw new Error("A spooled file ended early");
      position += chunk.length;
      yield chunk;
    }
  }

  return {
    size,
    sha256,
    read: (position, length) => readInto(Buffer.allocUnsafe(length), position),
    chunks() {
      const buffer = Buffer.allocUnsafe(Math.min(size, 4 * CHUNK_BYTES));
      return readAll(() => buffer);
    },
    stream: () =>
      Readable.from(
        readAll(() => Buffer.allocUnsafe(CHUNK_BYTES)),
        { objectMode: false },
      ),
    close: () => handle.close(),
  };
}
