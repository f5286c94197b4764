import { existsSync } from "node:fs";
import { access, constants } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import type { Settings } from "@switchboard/shared/config/config";
import { type Id, newId } from "@switchboard/shared/contract/ids";
import { createDiskStore } from "@switchboard/shared/files/disk";
import { createS3Store } from "@switchboard/shared/files/s3";
import { scan } from "@switchboard/shared/files/scanner";
import { MissingFileError } from "@switchboard/shared/files/store";
import type { Database } from "@switchboard/shared/store/database";
import { type Check, causeOf, failure, ok, warning } from "./findings.ts";

/** Reads the newest file, or else asks for one that does not exist. */
export async function* checkFileStore({ s3Url, dataDir }: Settings, sql: Database | undefined): Check {
  const folder = join(dataDir, "files");
  // Even with S3, a file waits here while it is checked.
  let existing = folder;
  while (!existsSync(existing)) existing = dirname(existing);
  try {
    await access(existing, constants.W_OK | constants.X_OK);
  } catch (error) {
    yield failure(`${folder} cannot be written (${causeOf(error)}).`, "Set DATA_DIR to a folder that can.");
  }

  const [newest] = sql
    ? await sql<{ id: Id<"file"> }[]>`select id from files where state = 'kept' order by id desc limit 1`
    : [];
  const store = s3Url ? createS3Store(s3Url) : createDiskStore(folder);
  const place = s3Url ? "S3" : folder;
  try {
    const bytes = await store.open(newest?.id ?? newId("file"));
    bytes.on("error", () => {}).destroy();
    yield ok(`Files are read from ${place}.`);
  } catch (error) {
    if (!(error instanceof MissingFileError)) {
      yield failure(
        `${place} cannot be read (${causeOf(error)}).`,
        `Check ${s3Url ? "S3_URL" : "DATA_DIR"} and its rights.`,
      );
    } else if (newest) {
      yield failure(`The newest file is not in ${place}.`, "Give every role the same DATA_DIR or S3_URL.");
    } else yield ok(`Files will be kept in ${place}.`);
  } finally {
    await store.close();
  }
}

export async function* checkScanner({ clamavUrl }: Settings): Check {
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
