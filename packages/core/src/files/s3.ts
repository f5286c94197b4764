import { MINUTE, SECOND } from "@switchboard/shared/contract/limits";
import { pause } from "@switchboard/shared/util/async";
import { AwsV4Signer } from "aws4fetch";
import { Agent, type Dispatcher, request } from "undici";
import type { Spool } from "./spool.ts";
import { type ByteStore, MissingFileError } from "./store.ts";

const PUT_DEADLINE_MS = 10 * MINUTE;
const PUT_ATTEMPTS = 3;

/** `address` is like https://KEY:SECRET@host/bucket/prefix?region=eu-west-1. */
export function createS3Store(address: string): ByteStore {
  const { origin, pathname, username, password, searchParams } = new URL(address);
  const root = origin + pathname.replace(/\/+$/, "");
  const identity = {
    accessKeyId: decodeURIComponent(username),
    secretAccessKey: decodeURIComponent(password),
    service: "s3",
    // Without one, the signer reads it from the host's name or takes us-east-1.
    region: searchParams.get("region") ?? undefined,
    cache: new Map(),
  };
  const dispatcher = new Agent({ connectTimeout: 5 * SECOND, headersTimeout: MINUTE, bodyTimeout: MINUTE });

  // Not `fetch`, which keeps a copy of a streamed body in case of a redirect.
  async function call(method: Dispatcher.HttpMethod, id: string, spool?: Spool, signal?: AbortSignal) {
    const url = `${root}/${id}`;
    const described = spool && { "content-length": String(spool.size), "x-amz-content-sha256": spool.sha256 };
    const { headers } = await new AwsV4Signer({ ...identity, method, url, headers: described }).sign();
    return request(url, { dispatcher, method, headers: Object.fromEntries(headers), body: spool?.stream(), signal });
  }

  return {
    async put(id, spool, signal) {
      const signals = [AbortSignal.timeout(PUT_DEADLINE_MS), ...(signal ? [signal] : [])];
      const deadline = AbortSignal.any(signals);
      for (let attempt = 1; ; attempt++) {
        const answer = await call("PUT", id, spool, deadline);
        if (answer.statusCode === 200) return answer.body.dump();
        const error = await failure(answer);
        // A 500 or 503 now and then is normal for S3, and repeating here spares the client another upload.
        if (answer.statusCode < 500 || attempt === PUT_ATTEMPTS) throw error;
        await pause(attempt * 500, deadline);
      }
    },
    async open(id) {
      const answer = await call("GET", id);
      if (answer.statusCode === 200) return answer.body;
      const error = await failure(answer);
      throw error.code === "NoSuchKey" ? new MissingFileError(id) : error;
    },
    async remove(id) {
      const answer = await call("DELETE", id);
      if (answer.statusCode < 300) return answer.body.dump();
      const error = await failure(answer);
      if (error.code !== "NoSuchKey") throw error;
    },
    close: () => dispatcher.destroy(),
  };
}

/** Takes only the error's code: the rest of the answer may quote the access key. */
async function failure({ statusCode, body }: Dispatcher.ResponseData) {
  const code = /<Code>(\w{1,64})<\/Code>/.exec(await body.text())?.[1];
  return Object.assign(new Error(`S3 answered ${statusCode} (${code ?? "no error code"})`), { code });
}
