import { errors } from "@switchboard/shared/contract/errors";
import { API_VERSION } from "@switchboard/shared/contract/limits";
import type { FastifyReply, FastifyRequest } from "fastify";
import { bearerKey, type KeyHolder } from "../auth/keys.ts";
import { networkOf, usageHeaders } from "../auth/rate-limits.ts";
import type { Services } from "../services/services.ts";

interface Options {
  /** Whether a request without a valid key is refused. */
  keyed: boolean;
  readKey?: () => string;
}

/** What every API request passes before its body is read: key, rate limit and version. Sets the common headers. */
export async function admitRequest(
  { keys, limits }: Services,
  request: FastifyRequest,
  reply: FastifyReply,
  { keyed, readKey = () => bearerKey(request.headers.authorization) }: Options,
): Promise<KeyHolder | undefined> {
  let caller: KeyHolder | undefined;
  let keyFault: unknown;
  try {
    caller = await keys.check(readKey());
  } catch (error) {
    keyFault = error;
  }
  const usage = await limits.countRequest(caller?.key.id ?? networkOf(request.ip));
  const asked = request.headers["service-version"];
  const version = asked === API_VERSION ? asked : (caller?.apiVersion ?? API_VERSION);
  reply.headers({ "request-id": request.id, "service-version": version, ...usageHeaders(usage) });

  if (usage.exceeded) throw errors.tooManyRequests(caller ? "key" : "network", usage.resetMs);
  if (keyed && !caller) throw keyFault;
  if (asked && asked !== version) {
    throw errors.invalid("Service-Version", "is not a version of this API", `Send ${API_VERSION}, or leave it out.`);
  }
  return caller;
}
