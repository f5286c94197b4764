import { randomBytes } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AwsClient } from "aws4fetch";
import { afterAll, beforeAll } from "vitest";
import { freePort } from "./processes.ts";
import { describeWith, startServer } from "./programs.ts";

const PARTS = ["master", "volume", "filer", "s3"];

export const describeWithS3 = describeWith("weed", "install SeaweedFS (conda-forge's seaweedfs)");

/** A real S3 server that checks signatures, with an empty bucket. Call it before `useCluster({ env: s3.env })`. */
export function useS3() {
  // With the characters that must be escaped in S3_URL.
  const secret = `${randomBytes(12).toString("hex")}/+`;
  const client = new AwsClient({ accessKeyId: "tester", secretAccessKey: secret, service: "s3", retries: 0 });
  const ports = {};
  let folder: string;
  let bucket: string;
  let stop: (() => Promise<void>) | undefined;

  async function call(method, path, body = undefined) {
    const response = await client.fetch(bucket + path, { method, body, signal: AbortSignal.timeout(10_000) });
    const text = await response.text();
    if (!response.ok && response.status !== 409) throw new Error(text);
    return text;
  }
  const s3 = {
    env: {},
    /** The objects, but for markers. */
    async keys() {
      const keys = [...(await call("GET", "?list-type=2")).matchAll(/<Key>(.*?)<\/Key>/g)].map((match) => match[1]);
      return keys.filter((key) => !key.includes("/store-"));
    },
  };

  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), "switchboard-s3-"));
    const credentials = [{ accessKey: "tester", secretKey: secret }];
    const identities = [{ name: "tester", credentials, actions: ["Admin", "Read", "Write", "List"] }];
    await writeFile(join(folder, "s3.json"), JSON.stringify({ identities }));
    // One volume is enough. By default a new bucket gets seven.
    await writeFile(join(folder, "master.toml"), "[master.volume_growth]\ncopy_1 = 1\n");
    for (const part of PARTS) {
      for (const flag of [`${part}.port`, `${part}.port.grpc`]) ports[flag] = await freePort();
    }
    const flags = {
      ...ports,
      dir: folder,
      ip: "127.0.0.1",
      "ip.bind": "127.0.0.1",
      "master.telemetry": false,
      "master.peers": "none",
      "master.volumeSizeLimitMB": 4096,
      "volume.max": 100,
      "volume.minFreeSpace": 0,
      "filer.localSocket": join(folder, "filer.sock"),
      "s3.localSocket": join(folder, "s3.sock"),
      "s3.port.iceberg": 0,
      "s3.config": join(folder, "s3.json"),
    };
    const host = `127.0.0.1:${ports["s3.port"]}`;
    bucket = `http://${host}/files`;
    const args = [
      "-logtostderr",
      "server",
      "-s3",
      ...Object.entries(flags).map(([name, value]) => `-${name}=${value}`),
    ];
    stop = await startServer("weed", args, folder, async () => {
      await call("PUT", "");
      await call("PUT", "/kept/probe", "ready".repeat(1000));
      await call("DELETE", "/kept/probe");
    });
    s3.env.S3_URL = `http://tester:${encodeURIComponent(secret)}@${host}/files/kept`;
  });
  afterAll(async () => {
    await stop?.();
    await rm(folder, { recursive: true, force: true });
    // No flag moves these sockets.
    for (const part of PARTS)
      await rm(`/tmp/seaweedfs-${part}-grpc-${ports[`${part}.port.grpc`]}.sock`, { force: true });
  });
  return s3;
}
