import type { Readable } from "node:stream";
import { startAtZero } from "@switchboard/shared/metrics/metrics";
import { perRuntime } from "../metrics/instruments.ts";
import type { Spool } from "./spool.ts";

/** Where the bytes are. Nothing that it throws holds a credential. */
export interface ByteStore {
  /** Durable once it resolves. */
  put(id: string, spool: Spool, signal?: AbortSignal): Promise<void>;
  /** Throws what `isAbsent` knows if the object is not there. */
  open(id: string): Promise<Readable>;
  /** Succeeds for a file that is not there. */
  remove(id: string): Promise<void>;
  close(): Promise<void>;
}

/** The store has no such file, so asking again will not help. */
export class MissingFileError extends Error {
  override readonly name = "MissingFileError";

  constructor(id: string) {
    super(`The file store does not have ${id}`);
  }
}

/** This process cannot reach the store that a file went to. Another may, or this one once it is mended. */
export class OtherStoreError extends Error {
  override readonly name = "OtherStoreError";

  constructor(id: string) {
    super(`${id} is in a store that this process cannot read: do all roles share DATA_DIR or S3_URL, and its rights?`);
  }
}

/** Whether an object may just not be there. To a key without ListBucket, S3 says so with AccessDenied. */
export const isAbsent = (error: unknown) =>
  error instanceof MissingFileError || (error as NodeJS.ErrnoException).code === "AccessDenied";

/** Counts the faults of our own that make a file wait. */
export const fileFaults = perRuntime(({ metrics }) => {
  const faults = metrics.counter("switchboard_file_faults_total", "Faults of ours that held up a file.", "during");
  return {
    upload: startAtZero(faults, "upload"),
    receive: startAtZero(faults, "receive"),
    read: startAtZero(faults, "read"),
  };
});
