import { signInErrors } from "@switchboard/core/access/errors";
import { errors } from "@switchboard/shared/contract/errors";
import { storable } from "@switchboard/shared/contract/json";
import type { FastifyInstance } from "fastify";
import { type Entrance, mountRoute } from "../http/mount.ts";
import { ROUTES } from "../routes.ts";
import type { Services } from "../services/services.ts";
import { csrfTokenOf, findUser } from "../sign-in/sessions.ts";
import { actAs } from "./membership.ts";
import { admitSession, type User } from "./session.ts";

/** Serves every route that takes a key once more, with a session in the key's place. */
export function mountPublicRoutes(server: FastifyInstance, services: Services): void {
  const entrance: Entrance = {
    prefix: "/admin/api/apps/:app/:mode",
    async admit(request, reply) {
      const user = (await admitSession(services, request, reply, "person")) as User;
      const { runtime } = services;
      const path = storable({ ...(request.params as { app: string; mode: string }) });
      const caller = await actAs(runtime, user, path);
      async function check() {
        const still = await findUser(runtime, request);
        if (!still) throw signInErrors.signedOut();
        const { rights } = await actAs(runtime, still, path);
        if (!caller.rights.every((right) => rights.includes(right))) throw errors.roleTooLow();
      }
      // The token stands for the session: a person's other sessions outlive this one.
      const pass = { id: `${csrfTokenOf(request)} ${path.app} ${caller.rights}`, shownAt: performance.now(), check };
      return { ...caller, pass };
    },
    // A page may load from its own origin only, which need not be spelled as BASE_URL is.
    locate: (url) => url.replace(/^\w+:\/\/[^/]+/, ""),
  };
  for (const route of ROUTES) if (route.keyed) mountRoute(server, services, route, entrance);
}
