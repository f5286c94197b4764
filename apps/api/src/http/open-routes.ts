import { errors } from "@switchboard/shared/contract/errors";
import { MINUTE } from "@switchboard/shared/contract/limits";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { FastifyInstance } from "fastify";
import { createLocalRate } from "../auth/local-rate.ts";
import { networkOf } from "../auth/rate-limits.ts";
import { OPEN_REQUESTS_PER_CONNECTION, OPEN_REQUESTS_PER_MINUTE } from "../limits.ts";

/**
 * Limits the routes that `mount` adds, which take no key: health checks, pages and the dashboard's files. A probe or a
 * browser may share a flood's network behind a proxy, so a connection that asks for little is served all the same.
 */
export function limitOpenRoutes(
  server: FastifyInstance,
  { clock }: Pick<Runtime, "clock">,
  mount: (scope: FastifyInstance) => void,
  perMinute = OPEN_REQUESTS_PER_MINUTE,
): void {
  const networks = createLocalRate(clock, perMinute, MINUTE);
  const connections = createLocalRate(clock, OPEN_REQUESTS_PER_CONNECTION, MINUTE);
  server.register(async (scope) => {
    scope.addHook("onRequest", async ({ ip, socket }) => {
      const waitMs = networks.count(networkOf(ip));
      if (waitMs > 0 && connections.count(`${socket.remoteAddress} ${socket.remotePort}`) > 0) {
        throw errors.tooManyRequests("network", waitMs);
      }
    });
    mount(scope);
  });
}
