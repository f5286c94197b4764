import { signInErrors } from "@switchboard/core/access/errors";
import type { User } from "@switchboard/core/access/users";
import type { Config } from "@switchboard/shared/config/config";
import { errors } from "@switchboard/shared/contract/errors";
import { digest } from "@switchboard/shared/runtime/secrets";
import { isLoopback } from "@switchboard/shared/util/addresses";
import type { FastifyReply, FastifyRequest } from "fastify";
import { networkOf } from "../auth/rate-limits.ts";
import type { Services } from "../services/services.ts";
import { csrfTokenOf, findUser } from "../sign-in/sessions.ts";

export type { User };
export type Access = "anyone" | "person" | "operator";

/** What every request under /admin/api passes before its body is read: session, rate limit, CSRF and access. */
export async function admitSession(
  { runtime, limits }: Services,
  request: FastifyRequest,
  reply: FastifyReply,
  access: Access,
): Promise<User | undefined> {
  reply.headers({ "request-id": request.id, "cache-control": "no-store", "x-content-type-options": "nosniff" });
  const user = await findUser(runtime, request);
  const usage = await limits.countRequest(user?.id ?? networkOf(request.ip));
  if (usage.exceeded)
    throw user ? signInErrors.tooManyRequests(usage.resetMs) : errors.tooManyRequests("network", usage.resetMs);
  if (!user && access !== "anyone") throw signInErrors.signedOut();

  if (request.method !== "GET" && request.method !== "HEAD") {
    if (!isSameOrigin(runtime.config, request)) throw signInErrors.otherOrigin();
    // Digests, so that the time taken says nothing about the token.
    const given = digest(String(request.headers["dashboard-token"]));
    if (user && given !== digest(csrfTokenOf(request))) throw signInErrors.tokenMismatch();
  }
  if (access === "operator" && !user?.is_operator) throw errors.operatorOnly("do this");
  return user;
}

function isSameOrigin({ baseUrl }: Config, { headers }: FastifyRequest): boolean {
  const { origin, "sec-fetch-site": site } = headers;
  if (site !== undefined && site !== "same-origin") return false;
  const ours = new URL(baseUrl);
  if (origin === undefined || origin === ours.origin) return true;
  // Under `Referrer-Policy: no-referrer` a browser may withhold even our own origin.
  if (origin === "null") return site === "same-origin";
  if (!URL.canParse(origin)) return false;
  // Loopback has several names, and a tunnel or container may give it another port.
  const theirs = new URL(origin);
  return (
    isLoopback(ours.hostname) &&
    isLoopback(theirs.hostname) &&
    (theirs.port === ours.port || theirs.host === headers.host)
  );
}
