import { join } from "node:path";
import { addAbortSignal, Readable } from "node:stream";
import { MAX_FILE_BYTES, type StoredFile } from "@switchboard/shared/contract/files";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { DAY, MINUTE } from "@switchboard/shared/contract/limits";
import { type Scope, scopeOf } from "@switchboard/shared/postgres/scope";
import { iso } from "@switchboard/shared/runtime/clock";
import { warnSparingly } from "@switchboard/shared/runtime/logger";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { repeat } from "@switchboard/shared/util/async";
import { readCodecs } from "./codecs.ts";
import { detectType } from "./detect.ts";
import { readDimensions } from "./dimensions.ts";
import { createDiskStore } from "./disk.ts";
import { cleanFilename } from "./filename.ts";
import { findPlacement, holds, isLost, markStore, noteUnread } from "./markers.ts";
import { claimDue, claimProvisional, deleteRecord, type FileRow, insertProvisional } from "./records.ts";
import { createScanner } from "./scanner.ts";
import { type Spool, spoolStream } from "./spool.ts";
import { type ByteStore, fileFaults, isAbsent, MissingFileError, OtherStoreError } from "./store.ts";

const SWEEP_BATCH = 20;
const MARKER_CHECK_MS = MINUTE;
/** A file whose store no process has is forgotten this long after it expired. */
const FORGET_MS = 30 * DAY;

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
  /** Stores an app's file. Unlike a person's, a document needs a scanner, or the operator's leave to go without. */
  upload(spool: Spool, origin: Origin): Promise<FileRow | Blocked<"no_scanner">>;
  /** Removes a file now if it is still provisional. Never throws: the sweep finishes what this cannot. */
  discard(id: Id<"file">): Promise<void>;
  /** Throws `MissingFileError` if the bytes are gone for good, and anything else if the store is away or another. */
  open(id: Id<"file">): Promise<Readable>;
  close(): Promise<void>;
}

/** Also runs the sweep, until it is closed. */
export function createFiles(runtime: Runtime): Files {
  const { config, sql, clock, timing, log } = runtime;
  const faults = fileFaults(runtime);
  const scan = config.clamavUrl ? createScanner(config.clamavUrl) : undefined;
  const folder = join(config.dataDir, "files");
  const warn = warnSparingly(log, "Files could not be removed");
  let opened: Promise<ByteStore> | undefined;
  let marked: { marker: Promise<string>; until: number } | undefined;

  function store(): Promise<ByteStore> {
    const { s3Url } = config;
    opened ??= s3Url
      ? import("./s3.ts").then((s3) => s3.createS3Store(s3Url))
      : Promise.resolve(createDiskStore(folder));
    return opened;
  }

  /** Checked again now and then, since a folder can be unmounted or a bucket emptied. */
  function marker(): Promise<string> {
    if (marked && marked.until > clock.now()) return marked.marker;
    const last = marked?.marker.catch(() => undefined);
    const next = Promise.all([store(), last]).then(([bytes, name]) => markStore(sql, bytes, folder, name));
    marked = { marker: next, until: clock.now() + MARKER_CHECK_MS };
    next.catch(() => {
      marked = undefined;
    });
    return next;
  }

  async function open(id: Id<"file">): Promise<Readable> {
    const bytes = await store();
    try {
      return await bytes.open(id);
    } catch (error) {
      if (!isAbsent(error)) throw error;
    }
    if (!(await isLost(sql, bytes, id))) {
      await noteUnread(sql, id);
      throw new OtherStoreError(id);
    }
    // The store may have come back between the two questions.
    return bytes.open(id).catch((error) => {
      throw isAbsent(error) ? new MissingFileError(id) : error;
    });
  }

  async function remove(id: Id<"file">): Promise<void> {
    const [bytes, placement] = await Promise.all([store(), findPlacement(sql, id)]);
    await bytes.remove(id);
    // Removing from the wrong store succeeds too, and without its row nobody would remove the real bytes.
    if (placement?.store_marker && placement.expires_at.getTime() + FORGET_MS > clock.now()) {
      if (!(await holds(bytes, placement.store_marker))) throw new OtherStoreError(id);
    }
    await deleteRecord(sql, id);
  }

  const counting = (during: keyof typeof faults) => (error: unknown) => {
    if (!(error instanceof MissingFileError)) faults[during].inc();
    throw error;
  };

  async function discard(id: Id<"file">): Promise<void> {
    await claimProvisional(sql, id, clock.now())
      .then((claimed) => (claimed ? remove(id) : undefined))
      .catch(warn);
  }

  /** `unscanned` is the answer for a document when there is no scanner. Without it, the document is stored. */
  async function admit<R = never>(
    spool: Spool,
    origin: Origin,
    uploaded: boolean,
    unscanned?: R,
  ): Promise<FileRow | Blocked<R>> {
    const filename = cleanFilename(origin.filename);
    const { mimeType, family } = await detectType(spool, filename, origin.conversation ? "person" : "app");
    if (family === "refused" || !mimeType) return { blocked: "unsupported_type", mimeType };
    if (family === "document") {
      const verdict = scan ? await scan(spool, origin.signal) : (unscanned ?? "clean");
      if (verdict !== "clean") return { blocked: verdict, mimeType };
    }
    const now = clock.now();
    const file: FileRow = {
      id: newId("file", now),
      ...scopeOf(origin.scope),
      conversation_id: origin.conversation ?? null,
      mime_type: mimeType,
      ...(await readCodecs(spool, mimeType)),
      size_bytes: spool.size,
      filename,
      ...(await readDimensions(spool, mimeType)),
      created_at: new Date(now),
      expires_at: new Date(now + config.fileRetentionDays * DAY),
    };
    const row = { ...file, store_marker: await marker() };
    await insertProvisional(sql, row, uploaded);
    try {
      await (await store()).put(file.id, spool, origin.signal);
    } catch (error) {
      await discard(file.id);
      throw error;
    }
    return file;
  }

  const sweep = repeat(
    timing.sweepMs,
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
      return spool ? admit(spool, origin, false).finally(spool.close) : { blocked: "too_large" };
    },
    spool: (stream) =>
      spoolStream(folder, stream, MAX_FILE_BYTES).catch((error) => {
        // An upload that its client broke off is no fault of ours.
        if (error !== stream.errored && error?.syscall) faults.upload.inc();
        throw error;
      }),
    upload(spool, origin) {
      // Never for test keys, which anyone may get, and whose files go out through the operator's own bot.
      const mayGoUnscanned = config.documentUploads === "unscanned" && origin.scope.livemode;
      return admit(spool, origin, true, mayGoUnscanned ? undefined : ("no_scanner" as const)).catch(counting("upload"));
    },
    discard,
    open: (id) => open(id).catch(counting("read")),
    async close() {
      // Closing the store first cuts short a removal that waits on it.
      await Promise.all([sweep.stop(), opened?.then((bytes) => bytes.close())]);
    },
  };
}

export function toStoredFile(row: FileRow, baseUrl: string): StoredFile {
  return {
    id: row.id,
    mime_type: row.mime_type,
    size_bytes: row.size_bytes,
    url: fileUrl(baseUrl, row.id),
    filename: row.filename ?? undefined,
    livemode: row.livemode,
    created_at: iso(row.created_at),
    expires_at: iso(row.expires_at),
  };
}
