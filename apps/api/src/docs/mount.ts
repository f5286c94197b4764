import { readFile } from "node:fs/promises";
import { projectPath, SDK_TARBALL } from "@switchboard/shared/util/project-path";
import type { FastifyInstance, FastifyReply } from "fastify";
import type { Site } from "./site/site.ts";

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-cache",
};

/** Serves the documentation. Its code loads with the first request for it, so most processes never hold it. */
export function mountDocs(server: FastifyInstance, baseUrl: string): void {
  // A proxy may serve the service under a path.
  const root = new URL(baseUrl).pathname.replace(/\/$/, "");
  let site: Site | undefined;

  async function send(path: string, reply: FastifyReply, typed?: string) {
    const { buildSite } = await import("./site/site.ts");
    site ??= buildSite(baseUrl, root);
    const { status = 200, type, body } = site(path, typed);
    const contentType = type === "image/png" ? type : `${type}; charset=utf-8`;
    return reply.code(status).headers(HEADERS).type(contentType).send(body);
  }

  server.get("/sdk.tgz", async (_, reply) =>
    reply
      .headers(HEADERS)
      .type("application/gzip")
      .send(await readFile(projectPath("apps", "cli", "dist", SDK_TARBALL))),
  );
  server.get("/", (_, reply) => reply.redirect(`${root}/docs`));
  for (const path of ["/openapi.json", "/llms.txt", "/llms-full.txt", "/docs"])
    server.get(path, (_, reply) => send(path, reply));
  server.get<{ Params: { "*": string }; Querystring: { q?: unknown } }>("/docs/*", ({ params, query }, reply) =>
    send(`/docs/${params["*"]}`.replace(/\/$/, ""), reply, String(query.q ?? "")),
  );
}
