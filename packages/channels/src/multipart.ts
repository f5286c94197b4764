import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";

export interface Upload {
  field: string;
  filename: string;
  mime_type: string;
  size_bytes: number;
  bytes: Readable;
}

/** A form with one file, streamed. Until `isComplete`, the server cannot have acted on it. */
export function multipart(fields: object, upload: Upload) {
  const boundary = `switchboard-${randomUUID()}`;
  const open = (disposition: string) => `--${boundary}\r\ncontent-disposition: form-data; ${disposition}\r\n`;
  const values = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(
      ([name, value]) =>
        `${open(`name="${name}"`)}\r\n${typeof value === "string" ? value : JSON.stringify(value)}\r\n`,
    );
  const filename = upload.filename.replace(/[\p{Cc}"\\]/gu, "_");
  const head = Buffer.from(
    `${values.join("")}${open(`name="${upload.field}"; filename="${filename}"`)}content-type: ${upload.mime_type}\r\n\r\n`,
  );
  const tail = Buffer.from(`\r\n--${boundary}--\r\n`);
  let complete = false;

  async function* chunks() {
    yield head;
    yield* upload.bytes;
    complete = true;
    yield tail;
  }

  return {
    headers: {
      "content-type": `multipart/form-data; boundary=${boundary}`,
      "content-length": String(head.length + upload.size_bytes + tail.length),
    },
    body: Readable.from(chunks(), { objectMode: false }),
    isComplete: () => complete,
  };
}
