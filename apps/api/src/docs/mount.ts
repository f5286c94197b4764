import type { FastifyInstance } from "fastify";

/** Serves the documentation. Its code loads with the first request for it, so most processes never hold it. */
export function mountDocs(server: FastifyInstance, baseUrl: string): void {
  server.get("/openapi.json", async () => (await import("./openapi.ts")).buildOpenApi(baseUrl));
}
