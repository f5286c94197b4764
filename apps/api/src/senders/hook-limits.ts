import { readSenders } from "@switchboard/core/senders/senders";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { MINUTE } from "@switchboard/shared/contract/limits";
import { storableText } from "@switchboard/shared/contract/text";
import { createBatcher } from "@switchboard/shared/util/batcher";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { createLocalRate } from "../auth/local-rate.ts";
import { networkOf } from "../auth/rate-limits.ts";
import { HOOKS_PER_MINUTE, REFUSED_HOOKS_PER_MINUTE } from "../limits.ts";
import type { Services } from "../services/services.ts";

type Hook = { Params: { id: string }; Querystring: Record<string, unknown>; Body?: Buffer };

/**
 * Limits the vendors' hooks that `mount` adds. A forger may share the vendor's network behind a proxy, so a network
 * past its limit is not shut out. Its calls share one query, and only those with a true signature go further.
 */
export function limitHooks(
  server: FastifyInstance,
  { runtime: { sql, clock, vault }, channels }: Services,
  mount: (scope: FastifyInstance) => void,
): void {
  const refused = createLocalRate(clock, REFUSED_HOOKS_PER_MINUTE, MINUTE);
  const taken = createLocalRate(clock, HOOKS_PER_MINUTE, MINUTE);
  const findSender = createBatcher({
    async run(ids: Id<"snd">[]) {
      const byId = await readSenders(sql, ids);
      return ids.map((id) => byId.get(id));
    },
  });

  async function isGenuine({ method, params, headers, query, body = Buffer.alloc(0) }: FastifyRequest<Hook>) {
    const sender = await findSender(storableText(params.id) as Id<"snd">);
    const hooks = sender && channels.get(sender.channel).hooks;
    if (!sender || !hooks) return false;
    const credentials = vault.open(sender.credentials);
    if (method !== "POST") return hooks.handshake?.(credentials, query) !== undefined;
    return hooks.isGenuine(credentials, { headers, query, body });
  }

  server.register(async (scope) => {
    scope.addHook<Hook>("preHandler", async (request) => {
      const senderWaitMs = taken.waitMs(request.params.id);
      if (senderWaitMs > 0) throw errors.tooManyRequests("sender", senderWaitMs);
      const waitMs = refused.waitMs(networkOf(request.ip));
      if (waitMs > 0 && !(await isGenuine(request))) throw errors.tooManyRequests("network", waitMs);
    });
    scope.addHook<unknown, Hook>("onSend", async (request, { statusCode }) => {
      if (statusCode < 300) taken.count(request.params.id);
      else if (statusCode < 500) refused.count(networkOf(request.ip));
    });
    mount(scope);
  });
}
