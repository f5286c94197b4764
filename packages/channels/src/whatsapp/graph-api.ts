import type { Readable } from "node:stream";
import { storableText } from "@switchboard/shared/contract/text";
import { callHttp } from "@switchboard/shared/util/http";
import { Agent } from "undici";
import { fetchBytes } from "../fetch-bytes.ts";
import { multipart, type Upload } from "../multipart.ts";
import { amountOf, isTurnedAway, jsonOf, textOf } from "../untrusted.ts";
import type { NumberCredentials } from "./credentials.ts";
import { type Roots, rootFor } from "./roots.ts";

/** As the Graph API gives it in an answer or in a `failed` status. */
export interface VendorError {
  code?: unknown;
  message?: unknown;
  title?: unknown;
  error_user_msg?: unknown;
  error_data?: { details?: unknown };
}

export interface Fault {
  code: number | undefined;
  description: string;
}

export type GraphFailure =
  | ({ kind: "error"; status: number } & Fault)
  /** No usable answer. Unless `written`, Meta never saw the call. */
  | { kind: "lost"; reason: string; written: boolean };

type GraphAnswer<T> = { kind: "ok"; result: T } | GraphFailure;

interface GraphCall {
  /** The id of an object, and one of its edges. */
  path: [id: string, edge?: string];
  query?: Record<string, string>;
  /** With one the call is a POST. */
  body?: object;
  upload?: Upload;
  signal: AbortSignal;
  timeoutMs?: number;
  mayWrite?: () => boolean;
}

export type GraphApi = ReturnType<typeof createGraphApi>;

const MAX_ANSWER_BYTES = 8 * 1024 * 1024;
const TIMEOUT_MS = 8000;
const NO_SIMULATOR = "a simulated token, which is not sent to Meta: set WHATSAPP_API_ROOT to the simulator";

export const FOREIGN_ANSWER = { kind: "lost", reason: "an answer that is not the Graph API's", written: true } as const;

export function createGraphApi(roots: Roots) {
  // A call written to a connection that the server is just closing has an unknown outcome, so we close first.
  const agent = new Agent({ connect: { timeout: 10_000 }, keepAliveTimeout: 4000, keepAliveMaxTimeout: 30_000 });
  const bearer = (number: NumberCredentials) => ({ authorization: `Bearer ${number.access_token}` });
  return {
    async call<T>(number: NumberCredentials, call: GraphCall): Promise<GraphAnswer<T>> {
      const { path, query, body, upload, signal, timeoutMs = TIMEOUT_MS, mayWrite } = call;
      const root = rootFor(roots, number.access_token);
      if (!root) return { kind: "lost", reason: NO_SIMULATOR, written: false };
      const [id, edge] = path;
      const url = new URL(`${root}/${encodeURIComponent(id)}${edge ? `/${edge}` : ""}`);
      url.search = new URLSearchParams(query).toString();
      const form = body && upload && multipart(body, upload);
      const answer = await callHttp(agent, {
        url,
        method: body ? undefined : "GET",
        headers: { ...bearer(number), ...(form?.headers ?? (body && { "content-type": "application/json" })) },
        body: form?.body ?? (body && JSON.stringify(body)),
        maxBytes: MAX_ANSWER_BYTES,
        signal,
        timeoutMs,
        mayWrite,
      });
      if (!answer.ok) return { kind: "lost", reason: answer.code, written: answer.written };

      const parsed = parse(answer.body);
      if (answer.status < 300 && !parsed?.error) return parsed ? { kind: "ok", result: parsed as T } : FOREIGN_ANSWER;
      // A proxy's refusal says nothing of the token or the message.
      if (!parsed?.error && answer.status < 500 && answer.status !== 413) {
        return {
          kind: "lost",
          reason: `HTTP ${answer.status}, in ${FOREIGN_ANSWER.reason}`,
          written: !isTurnedAway(answer.status),
        };
      }
      const fault = readFault(parsed?.error ?? { message: `HTTP ${answer.status}` }, number);
      return { kind: "error", status: answer.status, ...fault };
    },

    async fetchFile(
      number: NumberCredentials,
      address: string,
      signal: AbortSignal,
    ): Promise<Readable | { reason: string }> {
      const root = rootFor(roots, number.access_token);
      if (!root) return { reason: NO_SIMULATOR };
      if (!URL.canParse(address)) return { reason: "a file address that is not a URL" };
      const url = new URL(address);
      if (url.protocol !== "https:" && new URL(root).protocol === "https:") {
        return { reason: "a file address that would expose the token" };
      }
      const headers = { ...bearer(number), "user-agent": "Switchboard" };
      return fetchBytes(url, { dispatcher: agent, headers, signal });
    },

    close: () => agent.destroy(),
  };
}

export function readFault(error: VendorError, number: NumberCredentials): Fault {
  const said = [error.message ?? error.title, error.error_user_msg ?? error.error_data?.details];
  // "Malformed access token" goes on to quote it.
  const description = [...new Set(said.filter((it) => typeof it === "string"))]
    .join(": ")
    .replaceAll(number.access_token, "[token]")
    .replaceAll(number.app_secret, "[secret]");
  // Code 0 stops the sender, so an empty or false one must not count as that.
  const code = Number(amountOf(error.code) ?? /^\d+$/.exec(textOf(error.code) ?? "")?.[0]);
  return {
    code: Number.isInteger(code) ? code : undefined,
    description: storableText(description.slice(0, 300)) || "no reason was given",
  };
}

function parse(body: Buffer) {
  const parsed = jsonOf<{ error?: VendorError }>(body);
  return parsed && typeof parsed === "object" ? parsed : undefined;
}
