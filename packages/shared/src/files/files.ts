import { join } from "node:path";
import { addAbortSignal, Readable } from "node:stream";
import { MAX_FILE_BYTES } from "../contract/files.ts";
import { type Id, newId } from "../contract/ids.ts";
import { DAY } from "../contract/limits.ts";
import { warnSparingly } from "../runtime/logger.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { type Scope, scopeOf } from "../store/scope.ts";
import { repeat } from "../util/async.ts";
import { detectType } from "./detect.ts";
import { readDimensions } from "./dimensions.ts";
import { createDiskStore } from "./disk.ts";
import { cleanFilename } from "./filename.ts";
import { claimDue, claimProvisional, deleteRecord, type FileRow, insertProvisional } from "./records.ts";
import { scan } from "./scanner.ts";
import { type Spool, spoolStream } from "./spool.ts";
import type { ByteStore } from "./store.ts";

export { expireFilesOf, type FileRow, findFiles, keepFile } from "./records.ts";
export { MissingFileError } from "./store.ts";

const SWEEP_BATCH = 20;

export const fileUrl = (baseUrl: string, id: string) => `${baseUrl}/v1/files/${id}`;

interface Origin {
  scope: Scope;
  filename?: string | null;
  conversation?: Id<"conv"> | null;
  signal?: AbortSignal;
}

interface Blocked<Reason = never> {
  blocked: "too_large" | "unsupported_type" | "malware" | Reason;
  mimeType?: string;
}

/** A file that these methods store is provisional: unless `keepFile` commits it, the sweep removes it. */
export interface Files {
  /** Stores a person's file, and ends the stream. Throws if the stream, the store or the scanner fails. */
  receive(file: Origin & { stream: AsyncIterable<Uint8Array>; maxBytes: number }): Promise<FileRow | Blocked>;
  /** Takes in an upload's bytes, or gives nothing if they are too many. */
  spool(stream: Readable): Promise<Spool | undefined>;
  /** Stores an app's file. Unlike a person's, a document is never stored unscanned. */
  upload(spool: Spool, origin: Origin): Promise<FileRow | Blocked<"no_scanner">>;
  /** Removes a file now if it is still provisional. Never throws: the sweep finishes what this cannot. */
  discard(id: Id<"file">): Promise<void>;
  /** Throws `MissingFileError` if the bytes are gone for good, and anything else if the store is away. */
  open(id: Id<"file">): Promise<Readable>;
  close(): Promise<void>;
}

/** Also runs the sweep, until it is closed. */
export function createFiles({ config, sql, clock, tempo, log }: Runtime): Files {
  const folder = join(config.dataDir, "files");
  const warn = warnSparingly(log, "Files could not be removed");
  let opened: Promise<ByteStore> | undefined;

  function store(): Promise<ByteStore> {
    const { s3Url } = config;
    opened ??= s3Url
      ? import("./s3.ts").then((s3) => s3.createS3Store(s3Url))
      : Promise.resolve(createDiskStore(folder));
    return opened;
  }

  async function remove(id: Id<"file">): Promise<void> {
    await (await store()).remove(id);
    await deleteRecord(sql, id);
  }

  async function discard(id: Id<"file">): Promise<void> {
    await claimProvisional(sql, id, clock.now())
      .then((claimed) => (claimed ? remove(id) : undefined))
      .catch(warn);
  }

  /** `unscanned` is the answer for a document when there is no scanner. Without it, the document is stored. */
  async function admit<R = never>(spool: Spool, origin: Origin, unscanned?: R): Promise<FileRow | Blocked<R>> {
    const filename = cleanFilename(origin.filename);
    const { mimeType, family } = await detectType(spool, filename, origin.conversation ? "person" : "app");
    if (family === "refused" || !mimeType) return { blocked: "unsupported_type", mimeType };
    if (family === "document") {
      const verdict = config.clamavUrl ? await scan(config.clamavUrl, spool, origin.signal) : (unscanned ?? "clean");
      if (verdict !== "clean") return { blocked: verdict, mimeType };
    }
    const now = clock.now();
    const file: FileRow = {
      id: newId("file", now),
      ...scopeOf(origin.scope),
      conversation_id: origin.conversation ?? null,
      mime_type: mimeType,
      codec: mimeType === "audio/ogg" && (await spool.read(0, 64)).includes("OpusHead") ? "opus" : null,
      size_bytes: spool.size,
      filename,
      ...(await readDimensions(spool, mimeType)),
      created_at: new Date(now),
      expires_at: new Date(now + config.fileRetentionDays * DAY),
    };
    await insertProvisional(sql, file, unscanned !== undefined);
    try {
      await (await store()).put(file.id, spool, origin.signal);
    } catch (error) {
      await discard(file.id);
      throw error;
    }
    return file;
  }

  const sweep = repeat(
    tempo.sweepMs,
    async () => {
      const due = await claimDue(sql, clock.now(), SWEEP_BATCH);
      await Promise.all(due.map((id) => remove(id).catch(warn)));
      if (due.length === SWEEP_BATCH) sweep.trigger();
    },
    warn,
  );

  return {
    async receive({ stream, maxBytes, ...origin }) {
      const source = stream instanceof Readable ? stream : Readable.from(stream);
      // It may fail before it is read, and reading it then throws.
      source.on("error", () => {});
      if (origin.signal) addAbortSignal(origin.signal, source);
      const spool = await spoolStream(folder, source, Math.min(maxBytes, MAX_FILE_BYTES)).finally(() =>
        source.destroy(),
      );
      return spool ? admit(spool, origin).finally(spool.close) : { blocked: "too_large" };
    },
    spool: (stream) => spoolStream(folder, stream, MAX_FILE_BYTES),
    upload: (spool, origin) => admit(spool, origin, "no_scanner" as const),
    discard,
    open: async (id) => (await store()).open(id),
    async close() {
      // Closing the store first cuts short a removal that waits on it.
      await Promise.all([sweep.stop(), opened?.then((bytes) => bytes.close())]);
    },
  };
}
