import type { FastifyRequest } from "fastify";
import { RequestError } from "./request-error.ts";

const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/** The simulator has no authentication, so no other site that is open in the user's browser may reach it. */
export async function refuseOtherSites({ headers, method }: FastifyRequest): Promise<void> {
  // A foreign name that resolves to loopback would count as the same origin in the browser.
  if (!LOOPBACK_HOST.test(headers.host ?? "")) {
    throw new RequestError(403, "The simulator answers only as 127.0.0.1 or localhost.");
  }
  const hasForeignOrigin = headers.origin !== undefined && headers.origin !== `http://${headers.host}`;
  const isFromOtherSite = headers["sec-fetch-site"] === "cross-site" || headers["sec-fetch-site"] === "same-site";
  // Following a link is allowed: deep links are opened from other pages.
  const followsLink = method === "GET" && headers["sec-fetch-dest"] === "document";
  if (hasForeignOrigin || (isFromOtherSite && !followsLink)) {
    throw new RequestError(403, "The simulator refuses requests made by other web sites.");
  }
}
