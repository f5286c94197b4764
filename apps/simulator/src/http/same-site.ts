import { isIPv4 } from "node:net";
import type { FastifyRequest } from "fastify";
import { RequestError } from "./request-error.ts";

const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

function isOwnHost(host: string, publishedAs: string | undefined): boolean {
  if (LOOPBACK_HOST.test(host)) return true;
  const name = host.replace(/:\d+$/, "").toLowerCase();
  return publishedAs !== undefined && (name === publishedAs || isIPv4(name));
}

/** The simulator has no authentication, so no other site that is open in the user's browser may reach it. */
export async function refuseOtherSites({ headers, method }: FastifyRequest, publishedAs?: string): Promise<void> {
  // A foreign name that resolves to loopback would count as the same origin in the browser.
  if (!isOwnHost(headers.host ?? "", publishedAs)) {
    const names = publishedAs ? "an IPv4 address, localhost or the host in BASE_URL" : "127.0.0.1 or localhost";
    throw new RequestError(403, `The simulator answers only as ${names}.`);
  }
  const hasForeignOrigin = headers.origin !== undefined && headers.origin !== `http://${headers.host}`;
  const isFromOtherSite = headers["sec-fetch-site"] === "cross-site" || headers["sec-fetch-site"] === "same-site";
  // Following a link is allowed: deep links are opened from other pages.
  const followsLink = method === "GET" && headers["sec-fetch-dest"] === "document";
  if (hasForeignOrigin || (isFromOtherSite && !followsLink)) {
    throw new RequestError(403, "The simulator refuses requests made by other web sites.");
  }
}
