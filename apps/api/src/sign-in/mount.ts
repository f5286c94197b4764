import { SignInFailure } from "@switchboard/core/access/errors";
import { admitProfile } from "@switchboard/core/access/users";
import { isLoopback } from "@switchboard/shared/util/addresses";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { networkOf } from "../auth/rate-limits.ts";
import type { Services } from "../services/services.ts";
import { countAttempt } from "./attempts.ts";
import { basePath } from "./cookies.ts";
import type { Protocol } from "./protocol.ts";
import { callbackUrl, listProviders, type Provider } from "./providers.ts";
import { startSession } from "./sessions.ts";
import { beginTrip, endTrip, HOME, ownPage } from "./trip.ts";

interface Visit {
  request: FastifyRequest;
  reply: FastifyReply;
  provider: Provider;
  query: URLSearchParams;
  /** Where the person was going, which a failure keeps for their next try. */
  next: string;
}

/** The two addresses that a browser passes on its way to a provider and back. Both only ever redirect. */
export function mountSignIn(server: FastifyInstance, { runtime, limits }: Services): void {
  const { config, log } = runtime;
  const providers = listProviders(config);
  const opened = new Map<Provider, Protocol>();

  /** Only success is kept, so a provider that was away is asked again. */
  async function protocolOf(provider: Provider): Promise<Protocol> {
    const protocol = opened.get(provider) ?? (await provider.open());
    opened.set(provider, protocol);
    return protocol;
  }

  function step(path: string, whereTo: (visit: Visit) => Promise<string>) {
    server.get<{ Params: { provider: string } }>(path, { exposeHeadRoute: false }, async (request, reply) => {
      reply.headers({ "cache-control": "no-store", "referrer-policy": "no-referrer" });
      const query = new URLSearchParams(request.url.replace(/^[^?]*/, ""));
      const visit = { request, reply, query, next: ownPage(config, query.get("next")) };
      try {
        if ((await countAttempt(limits, networkOf(request.ip))) !== undefined) throw new SignInFailure("rate_limited");
        const provider = providers.find(({ id }) => id === request.params.provider);
        if (!provider) throw new SignInFailure("unknown_provider");
        return reply.redirect(await whereTo(Object.assign(visit, { provider })));
      } catch (error) {
        const isRefusal = error instanceof SignInFailure;
        // The OAuth code, such as invalid_client, is what tells an operator which setting is wrong.
        if (!isRefusal) log.warn({ err: error, oauth_error: (error as { error?: string }).error }, "A sign-in failed");
        const outcome = new URLSearchParams({ error: isRefusal ? error.code : "provider_error" });
        if (visit.next !== HOME) outcome.set("next", visit.next);
        return reply.redirect(`${basePath(config)}/admin/login?${outcome}`);
      }
    });
  }

  step("/admin/sign-in/:provider", async ({ request, reply, provider, query, next }) => {
    // The provider answers at BASE_URL, where a cookie set under another name for loopback would not arrive.
    const { hostname } = new URL(config.baseUrl);
    if (isLoopback(hostname) && request.hostname !== hostname && !query.has("moved")) {
      return `${config.baseUrl}/admin/sign-in/${provider.id}?${new URLSearchParams({ next, moved: "1" })}`;
    }
    const protocol = await protocolOf(provider);
    const trip = beginTrip(runtime, reply, provider.id, next);
    return (await protocol.authorizationUrl(trip, callbackUrl(config, provider))).href;
  });

  step("/admin/sign-in/:provider/callback", async (visit) => {
    const { request, reply, provider, query } = visit;
    const trip = endTrip(runtime, request, reply, { provider: provider.id, state: query.get("state") });
    if (!trip) throw new SignInFailure("expired");
    visit.next = trip.next;
    const refusal = query.get("error");
    if (refusal === "access_denied") throw new SignInFailure("denied");
    if (refusal) throw new Error(`The provider answered ${refusal.slice(0, 64)}`);
    const protocol = await protocolOf(provider);
    const profile = await protocol.identify(trip, new URL(`${callbackUrl(config, provider)}?${query}`));
    await startSession(runtime, request, reply, (tx) => admitProfile(tx, provider.id, profile));
    return basePath(config) + trip.next;
  });
}
