import { connect, type Socket } from "node:net";
import { MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import type { Spool } from "./spool.ts";

const CONNECT_MS = 5 * SECOND;
/** Longer than clamd's own limit of two minutes for a scan, so that a file which is too much for it gets a verdict. */
const SILENCE_MS = 3 * MINUTE;
const PROBE_MS = 5 * SECOND;
const ATTEMPTS = 3;

type Bytes = Pick<Spool, "chunks">;
type Verdict = "clean" | "malware" | "too_large";

const TINY: Bytes = {
  async *chunks() {
    yield Buffer.from("Are you there?");
  },
};

/** After a failure, files share one short question until clamd answers it, so one that hangs ties up no worker. */
export function createScanner(address: string, probeMs = PROBE_MS) {
  let failed = false;
  let probe: Promise<unknown> | undefined;
  return async (spool: Bytes, signal?: AbortSignal): Promise<Verdict> => {
    try {
      if (failed) {
        probe ??= scan(address, TINY, AbortSignal.timeout(probeMs)).finally(() => {
          probe = undefined;
        });
        await probe;
        failed = false;
      }
      return await scan(address, spool, signal);
    } catch (error) {
      failed = true;
      throw error;
    }
  };
}

/** Asks the clamd at `address` about a file. Throws unless it gives a verdict. */
export async function scan(address: string, spool: Bytes, signal?: AbortSignal): Promise<Verdict> {
  for (let attempt = 1; ; attempt++) {
    try {
      return readVerdict(await ask(new URL(address), spool, signal));
    } catch (error) {
      // Past its size limit clamd answers and hangs up, and a write may meet the hang-up before the answer is read.
      const hungUp = ["EPIPE", "ECONNRESET"].includes((error as NodeJS.ErrnoException).code ?? "");
      if (!hungUp) throw error;
      if (attempt < ATTEMPTS) continue;
      // A clamd that hangs up on this file every time, yet judges a tiny one, is not away.
      readVerdict(await ask(new URL(address), TINY, signal));
      return "too_large";
    }
  }
}

function readVerdict(answer: string): Verdict {
  if (answer === "stream: OK") return "clean";
  if (/size limit exceeded|Heuristics\.Limits\.Exceeded/.test(answer)) return "too_large";
  if (answer.endsWith(" FOUND")) return "malware";
  throw new Error(`clamd gave no verdict: ${answer.slice(0, 200)}`);
}

async function ask(url: URL, spool: Bytes, signal?: AbortSignal): Promise<string> {
  signal?.throwIfAborted();
  const socket =
    url.protocol === "unix:"
      ? connect(decodeURIComponent(url.pathname))
      : connect(Number(url.port || 3310), url.hostname.replace(/^\[|\]$/g, ""));
  const abort = () => socket.destroy(new Error("The scan was called off"));
  signal?.addEventListener("abort", abort);
  socket.setTimeout(CONNECT_MS).once("connect", () => socket.setTimeout(SILENCE_MS));
  socket.once("timeout", () => socket.destroy(new Error("clamd did not answer in time")));
  try {
    return await new Promise((resolve, reject) => {
      let answer = "";
      socket.setEncoding("latin1").on("data", (text) => {
        answer += text;
        if (answer.includes("\0") || answer.length > 4096) resolve(answer.replace(/\0.*/s, ""));
      });
      socket.on("error", reject).on("close", () => reject(new Error("clamd hung up without an answer")));
      sendFile(socket, spool).catch(reject);
    });
  } finally {
    signal?.removeEventListener("abort", abort);
    socket.destroy();
  }
}

/** INSTREAM: chunks that each follow their length, then an empty one. */
async function sendFile(socket: Socket, spool: Bytes): Promise<void> {
  const write = (bytes: Buffer | string) =>
    new Promise<void>((resolve, reject) => socket.write(bytes, (error) => (error ? reject(error) : resolve())));
  await write("zINSTREAM\0");
  const length = Buffer.alloc(4);
  for await (const chunk of spool.chunks()) {
    length.writeUInt32BE(chunk.length);
    socket.cork();
    const written = Promise.all([write(length), write(chunk)]);
    socket.uncork();
    await written;
  }
  await write(Buffer.alloc(4));
}
