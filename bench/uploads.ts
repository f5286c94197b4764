import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { MAX_FILE_BYTES, MEGABYTE } from "@switchboard/shared/contract/files";
import { startService } from "./support/service.ts";

const UPLOADS = 10;
const FILLER = randomBytes(MEGABYTE);
const VIDEO_START = Buffer.from("\0\0\0\x18ftypisom\0\0\0\0isommp41", "latin1");

function* videoForm(megabytes: number) {
  yield '--edge-of-part\r\nContent-Disposition: form-data; name="file"; filename="video.mp4"\r\n\r\n';
  yield Buffer.concat([VIDEO_START, FILLER], MEGABYTE);
  for (let sent = 1; sent < megabytes; sent++) yield FILLER;
  yield "\r\n--edge-of-part--\r\n";
}

async function upload({ url, key }: { url: string; key: string }, megabytes: number): Promise<void> {
  const headers = { authorization: `Bearer ${key}`, "content-type": "multipart/form-data; boundary=edge-of-part" };
  const call = request(`${url}/v1/files`, { method: "POST", headers });
  const [[answer]] = await Promise.all([
    once(call, "response") as Promise<[IncomingMessage]>,
    pipeline(videoForm(megabytes), call),
  ]);
  const body = await text(answer);
  if (JSON.parse(body).size_bytes !== megabytes * MEGABYTE) throw new Error(`An upload failed: ${body}`);
}

/** Resident memory now (VmRSS) or at its highest (VmHWM), as Linux counts it. */
async function megabytesOf(pid: number | undefined, field: "VmRSS" | "VmHWM"): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, "utf8");
  return Math.round(Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) / 1024);
}

/** Ten uploads of the largest size at once, to an api that has taken none yet. BENCH_S3_URL sends them to S3. */
export async function uploadMemory(): Promise<void> {
  const service = await startService({ S3_URL: process.env.BENCH_S3_URL ?? "" });
  try {
    const pid = service.pids.api;
    // Starts the high-water mark afresh.
    await writeFile(`/proc/${pid}/clear_refs`, "5").catch(() => {});
    const before = await megabytesOf(pid, "VmRSS");
    const started = performance.now();
    await Promise.all(Array.from({ length: UPLOADS }, () => upload(service, MAX_FILE_BYTES / MEGABYTE)));
    const seconds = ((performance.now() - started) / 1000).toFixed(1);
    const peak = await megabytesOf(pid, "VmHWM");
    console.log(`  ${UPLOADS} uploads of 100 MB at once in ${seconds} s`);
    console.log(`  the api's memory rose by ${peak - before} MB, from ${before} to a peak of ${peak}`);
  } finally {
    await service.stop();
  }
}
