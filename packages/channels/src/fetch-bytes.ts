import type { Readable } from "node:stream";
import { type Dispatcher, request } from "undici";

/** A vendor's file as a stream, or why it cannot be had. */
export async function fetchBytes(
  url: string | URL,
  options: { dispatcher: Dispatcher; signal: AbortSignal; headers?: Record<string, string> },
): Promise<Readable | { reason: string; status?: number }> {
  try {
    const { statusCode, body } = await request(url, options);
    if (statusCode === 200) return body;
    await body.dump();
    return { reason: `HTTP ${statusCode}`, status: statusCode };
  } catch (error) {
    // The URL may hold a token, so only the kind of error is passed on.
    return { reason: (error as Error).name };
  }
}
