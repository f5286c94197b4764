import { existsSync } from "node:fs";
import { access, constants, statfs } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { createDiskStore } from "@switchboard/core/files/disk";
import { countFilesByStore, countUnreadLately, holds } from "@switchboard/core/files/markers";
import { createS3Store } from "@switchboard/core/files/s3";
import { scan } from "@switchboard/core/files/scanner";
import { type ByteStore, MissingFileError } from "@switchboard/core/files/store";
import { countStuckDownloads } from "@switchboard/core/lanes/backlog";
import type { Settings } from "@switchboard/shared/config/config";
import { MAX_FILE_BYTES } from "@switchboard/shared/contract/files";
import { newId } from "@switchboard/shared/contract/ids";
import type { Database } from "@switchboard/shared/postgres/database";
import { type Check, causeOf, failure, ok, warning } from "./findings.ts";

export async function* checkFileStore({ s3Url, dataDir }: Settings, sql: Database | undefined): Check {
  const folder = join(dataDir, "files");
  // Even with S3, a file waits here while it is checked.
  let existing = folder;
  while (!existsSync(existing)) existing = dirname(existing);
  try {
    await access(existing, constants.W_OK | constants.X_OK);
    const { bavail, bsize } = await statfs(existing);
    if (bavail * bsize < MAX_FILE_BYTES) yield failure(`${folder} has no room for a file of 100 MiB.`, "Free some.");
  } catch (error) {
    yield failure(`${folder} cannot be written (${causeOf(error)}).`, "Set DATA_DIR to a folder that can.");
  }

  const store = s3Url ? createS3Store(s3Url) : createDiskStore(folder);
  const place = s3Url ? "S3" : folder;
  try {
    yield* checkReading(store, place, sql);
  } catch (error) {
    yield failure(
      `${place} cannot be read (${causeOf(error)}).`,
      `Check ${s3Url ? "S3_URL" : "DATA_DIR"} and its rights.`,
    );
  } finally {
    await store.close();
  }
  if (sql) yield* checkWaitingFiles(sql);
}

const SAME_STORE = "Give every role the same DATA_DIR or S3_URL, with the right to read, and copy all files there.";

/** Reads the newest file and every store's marker, or else asks for a file that does not exist. */
async function* checkReading(store: ByteStore, place: string, sql: Database | undefined): Check {
  const groups = sql ? await countFilesByStore(sql) : [];
  if (!groups[0]) {
    try {
      await store.open(newId("file"));
    } catch (error) {
      if (causeOf(error) === "AccessDenied") {
        return yield warning(
          "S3 denies a look for a file that is not there.",
          "Grant s3:ListBucket, or upload a file and run this again.",
        );
      }
      if (!(error instanceof MissingFileError)) throw error;
    }
    return yield ok(`Files will be kept in ${place}.`);
  }
  if (!(await holds(store, groups[0].newest))) return yield failure(`The newest file is not in ${place}.`, SAME_STORE);
  let elsewhere = 0;
  for (const { marker, newest, count } of groups) if (!(await holds(store, marker ?? newest))) elsewhere += count;
  yield elsewhere > 0
    ? failure(`Files that went to another store than ${place}: ${elsewhere}.`, SAME_STORE)
    : ok(`Files are read from ${place}.`);
}

/** Shows the trouble of a poller or a gate whose settings or disk are not this machine's. */
async function* checkWaitingFiles(sql: Database): Check {
  const waiting = { received: await countStuckDownloads(sql), sent: await countUnreadLately(sql) };
  if (waiting.received) {
    yield failure(
      `People's files that wait for a fault of ours: ${waiting.received}.`,
      `Search the pollers' logs for "file waits". The files arrive once the cause is mended.`,
    );
  }
  if (waiting.sent) {
    yield failure(`Files that a gate or an api did not find in its store just now: ${waiting.sent}.`, SAME_STORE);
  }
}

export async function* checkScanner({ clamavUrl, documentUploads }: Settings): Check {
  if (!clamavUrl && documentUploads === "unscanned")
    return yield ok("There is no scanner: live keys' documents and people's are kept unscanned.");
  if (!clamavUrl) return yield ok("There is no scanner: apps cannot upload documents, and people's are not scanned.");
  const sample = Buffer.from("A harmless sample");
  const spool = { chunks: () => Readable.from([sample]) };
  try {
    const verdict = await scan(clamavUrl, spool, AbortSignal.timeout(8000));
    yield verdict === "clean" ? ok("clamd scans.") : warning("clamd refused a harmless sample.", "Check its limits.");
  } catch (error) {
    yield failure(`clamd gave no verdict (${causeOf(error)}).`, "Start it, or correct CLAMAV_URL.");
  }
}
