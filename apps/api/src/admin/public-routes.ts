import { storable } from "@switchboard/shared/contract/json";
import type { FastifyInstance } from "fastify";
import { type Entrance, mountRoute } from "../http/mount.ts";
import { ROUTES } from "../routes.ts";
import type { Services } from "../services.ts";
import { actAs } from "./apps/owned.ts";
import { admitSession, type User } from "./session.ts";

/** Serves every route that takes a key once more, with a session in the key's place. */
export function mountPublicRoutes(server: FastifyInstance, services: Services): void {
  const entrance: Entrance = {
    prefix: "/admin/api/apps/:app/:mode",
    async admit(request, reply) {
      const user = (await admitSession(services, request, reply, "person")) as User;
      return actAs(services.runtime.sql, user, storable({ ...(request.params as { app: string; mode: string }) }));
    },
    // A page may load from its own origin only, which need not be spelled as BASE_URL is.
    locate: (url) => url.replace(/^\w+:\/\/[^/]+/, ""),
  };
  for (const route of ROUTES) if (route.keyed) mountRoute(server, services, route, entrance);
}
