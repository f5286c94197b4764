import { errors } from "@switchboard/shared/contract/errors";
import { MINUTE } from "@switchboard/shared/contract/limits";
import type { Clock } from "@switchboard/shared/runtime/clock";
import type { FastifyInstance } from "fastify";
import { createLocalRate } from "../auth/local-rate.ts";
import { networkOf } from "../auth/rate-limits.ts";
import { HOOKS_PER_MINUTE, REFUSED_HOOKS_PER_MINUTE } from "../limits.ts";

type Hook = { Params: { id: string } };

/**
 * Limits the calls to the vendors' hooks in `scope`. A forger may share the vendor's network behind a proxy, so a network
 * past its limit is not shut out. This gives a check to make once a call is known not to be genuine.
 */
export function limitHooks(scope: FastifyInstance, clock: Clock): (ip: string) => void {
  const refused = createLocalRate(clock, REFUSED_HOOKS_PER_MINUTE, MINUTE);
  const taken = createLocalRate(clock, HOOKS_PER_MINUTE, MINUTE);
  scope.addHook<Hook>("preHandler", async (request) => {
    const waitMs = taken.waitMs(request.params.id);
    if (waitMs > 0) throw errors.tooManyRequests("sender", waitMs);
  });
  scope.addHook<unknown, Hook>("onSend", async (request, { statusCode }) => {
    if (statusCode < 300) taken.count(request.params.id);
    else if (statusCode < 500) refused.count(networkOf(request.ip));
  });
  return (ip) => {
    const waitMs = refused.waitMs(networkOf(ip));
    if (waitMs > 0) throw errors.tooManyRequests("network", waitMs);
  };
}
