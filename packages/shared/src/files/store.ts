import type { Readable } from "node:stream";
import type { Id } from "../contract/ids.ts";
import type { Spool } from "./spool.ts";

/** Where the bytes are. Nothing that it throws holds a credential. */
export interface ByteStore {
  /** Durable once it resolves. */
  put(id: Id<"file">, spool: Spool, signal?: AbortSignal): Promise<void>;
  open(id: Id<"file">): Promise<Readable>;
  /** Succeeds for a file that is not there. */
  remove(id: Id<"file">): Promise<void>;
  close(): Promise<void>;
}

/** The store answered that it has no such file, so asking again will not help. */
export class MissingFileError extends Error {
  override readonly name = "MissingFileError";

  constructor(id: string) {
    super(`The file store does not have ${id}: do all roles share DATA_DIR or S3_URL?`);
  }
}
