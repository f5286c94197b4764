import { errors } from "@switchboard/shared/contract/errors";
import { storable } from "@switchboard/shared/contract/json";
import { ROLE_RIGHTS } from "@switchboard/shared/contract/rights";
import { validate } from "@switchboard/shared/contract/validate";
import { transact } from "@switchboard/shared/runtime/transaction";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { type Guarded, guard } from "../auth/needs.ts";
import { networkOf } from "../auth/rate-limits.ts";
import { readBody } from "../http/mount.ts";
import { readQuery } from "../http/query.ts";
import type { Services } from "../services/services.ts";
import { mountSignIn } from "../sign-in/mount.ts";
import { openApp, scopeAt } from "./membership.ts";
import { mountPublicRoutes } from "./public-routes.ts";
import type { AdminRoute } from "./route.ts";
import { ADMIN_ROUTES } from "./routes.ts";
import { admitSession, type User } from "./session.ts";

/** Everything under /admin. */
export function mountAdmin(server: FastifyInstance, services: Services): void {
  mountSignIn(server, services);
  for (const route of ADMIN_ROUTES) mountAdminRoute(server, services, route);
  mountPublicRoutes(server, services);
}

function mountAdminRoute(server: FastifyInstance, services: Services, route: AdminRoute): void {
  const [method, path] = route.route.split(" ") as [string, string];
  const users = new WeakMap<FastifyRequest, User | undefined>();
  server.route({
    method,
    url: `/admin/api${path.replace(/\{(\w+)\}/g, ":$1")}`,
    async onRequest(request, reply) {
      users.set(request, await admitSession(services, request, reply, route.access));
      request.headers["content-type"] = "application/json";
    },
    async handler(request, reply) {
      const query = readQuery(request, route.query);
      const [user, params] = [users.get(request), storable({ ...(request.params as Record<string, string>) })];
      const app = route.needs && (await openApp(services.runtime, user as User, params.app ?? ""));
      if (app) guard({ rights: ROLE_RIGHTS[app.role] }, route as Guarded, query);
      if (app?.status === "suspended" && !route.evenSuspended) throw errors.appSuspended();
      const answer = await route.handle({
        ...services,
        user,
        app: app as never,
        scope: (app && params.mode && scopeAt(app, params.mode)) as never,
        params,
        query: route.query && validate(route.query, query),
        body: route.body && validate(route.body, readBody(request.body as Buffer | undefined)),
        network: networkOf(request.ip),
        request,
        reply,
        commit: (effect) => transact(services.runtime, effect),
      });
      return reply.code(route.status ?? 200).send(answer);
    },
  });
}
