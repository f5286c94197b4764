import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { FastifyInstance, FastifyRequest } from "fastify";
import type { KeyHolder } from "../auth/keys.ts";
import { admitRequest } from "../http/admission.ts";
import { describeFault } from "../http/faults.ts";
import { readQuery } from "../http/query.ts";
import type { Services } from "../services/services.ts";
import { checkOrigin } from "./origin.ts";

/** Serves MCP. The SDK and the tools load with the first admitted request, so most processes never hold them. */
export function mountMcp(server: FastifyInstance, services: Services): void {
  const callers = new WeakMap<FastifyRequest, KeyHolder | undefined>();
  server.post("/mcp", {
    async onRequest(request, reply) {
      checkOrigin(services.runtime.config.baseUrl, request.headers.origin);
      callers.set(request, await admitRequest(services, request, reply, { keyed: true }));
      readQuery(request);
      // The body is JSON whatever its label: `curl -d` calls it a form.
      request.headers["content-type"] = "application/json";
    },
    async handler(request, reply) {
      const { answerMcp } = await import("./transport.ts");
      const response = await answerMcp(services, callers.get(request) as KeyHolder, request, reply);
      reply.code(response.status).header("cache-control", "no-store");
      return response.body ? reply.type("application/json").send(await response.text()) : reply.send();
    },
  });

  server.route({
    method: ["GET", "DELETE"],
    url: "/mcp",
    async handler(request, reply) {
      await admitRequest(services, request, reply, { keyed: false });
      const error = describeFault(services.runtime, errors.mcpPostOnly(), request.id as Id<"req">);
      return reply.code(405).header("allow", "POST").send({ error });
    },
  });
}
