import type { FastifyInstance } from "fastify";
import type { Services } from "../services/services.ts";

export function mountHealth(server: FastifyInstance, { runtime, stopping }: Services): void {
  // Checks that overlap share one look at the stores, so that a flood of them takes one connection.
  let looking: Promise<boolean> | undefined;
  function isReady() {
    looking ??= runtime.isReady().finally(() => {
      looking = undefined;
    });
    return looking;
  }

  server.get("/healthz", () => ({ status: "ok" }));
  server.get("/readyz", async (_, reply) => {
    const ready = !stopping.aborted && (await isReady());
    return reply.code(ready ? 200 : 503).send({ status: ready ? "ok" : "unavailable" });
  });
}
