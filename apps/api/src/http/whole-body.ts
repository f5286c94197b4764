import { finished, type Readable } from "node:stream";
import { errors } from "@switchboard/shared/contract/errors";
import { MIB, SECOND } from "@switchboard/shared/contract/limits";
import { MAX_ARRIVING_BYTES, SMALL_BODY_BYTES, WHOLE_BODY_MS } from "../limits.ts";

type Body = Readable & { headers: { "content-length"?: string } };

const tooLarge = (maxBytes: number) =>
  errors.invalid("body", `is larger than ${maxBytes / MIB} MiB`, "Send less at once.");
const tooSlow = () =>
  errors.invalid("body", `did not arrive within ${WHOLE_BODY_MS / SECOND} seconds`, "Check its `Content-Length`.");
const counted = (size: number) => Math.max(0, size - SMALL_BODY_BYTES);

/** Reads bodies into memory. Fastify's own reader bounds only each one's size, not its time nor their sum. */
export function createBodyReader(room = MAX_ARRIVING_BYTES) {
  let arriving = 0;

  return (body: Body, maxBytes: number) =>
    new Promise<Buffer>((resolve, reject) => {
      if (Number(body.headers["content-length"]) > maxBytes) return reject(tooLarge(maxBytes));
      let bytes: Buffer = Buffer.alloc(0);
      let size = 0;
      const deadline = setTimeout(() => end(tooSlow()), WHOLE_BODY_MS);
      const unwatch = finished(body, (error) => end(error && errors.malformedRequest("was cut off")));

      function end(fault: unknown) {
        clearTimeout(deadline);
        unwatch();
        body.off("data", take);
        arriving -= counted(size);
        if (fault) reject(fault);
        else resolve(bytes.subarray(0, size));
      }

      function take(chunk: Buffer) {
        const grown = size + chunk.length;
        const more = counted(grown) - counted(size);
        if (grown > maxBytes) return end(tooLarge(maxBytes));
        if (arriving + more > room) return end(errors.unavailable());
        // One buffer that doubles: a list of one-byte chunks would weigh a hundred times the body.
        if (size === 0) bytes = chunk;
        else if (grown > bytes.length)
          bytes = Buffer.concat([bytes.subarray(0, size), chunk], Math.min(2 * grown, maxBytes));
        else chunk.copy(bytes, size);
        size = grown;
        arriving += more;
      }

      body.on("data", take);
    });
}
