import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { errors } from "@switchboard/shared/contract/errors";
import { isLoopback } from "@switchboard/shared/util/addresses";
import { projectPath } from "@switchboard/shared/util/project-path";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "x-frame-options": "DENY",
  "x-content-type-options": "nosniff",
  "cross-origin-opener-policy": "same-origin",
};

const ASSET_TYPES = { "main.js": "text/javascript", "main.css": "text/css", "icon.svg": "image/svg+xml" };

const html = (assets: string) => `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Switchboard</title>
<link rel="icon" href="${assets}/icon.svg">
<link rel="stylesheet" href="${assets}/main.css">
<script type="module" src="${assets}/main.js"></script>
</head>
<body><noscript>The dashboard needs JavaScript.</noscript></body>
</html>`;

async function loadAsset(name: string) {
  const plain = await readFile(projectPath("apps", "dashboard", "dist", name));
  const etag = `W/"${createHash("sha256").update(plain).digest("base64url")}"`;
  return { plain, zipped: await promisify(gzip)(plain), etag };
}

/** Whether `host` is BASE_URL's own port under another name for loopback. A tunnel's other port is not. */
function isAlias(base: URL, host = ""): boolean {
  if (!isLoopback(base.hostname) || !URL.canParse(`http://${host}`)) return false;
  const { hostname, port } = new URL(`http://${host}`);
  return isLoopback(hostname) && hostname !== base.hostname && port !== "" && port === base.port;
}

/** Serves the dashboard: one document for all of its addresses, and the bundle, which is read on first use. */
export function mountPages(server: FastifyInstance, baseUrl: string): void {
  const base = new URL(baseUrl);
  // A proxy may serve the service under a path.
  const page = html(`${base.pathname.replace(/\/$/, "")}/admin/assets`);

  function sendPage({ headers, url }: FastifyRequest, reply: FastifyReply) {
    // A claim page's address holds its token, which must reach no referrer and no cache.
    reply.headers({ ...HEADERS, "referrer-policy": "no-referrer", "cache-control": "no-store" });
    // Every link signs in at BASE_URL, and a cookie of 127.0.0.1 is not sent to localhost.
    if (isAlias(base, headers.host)) return reply.redirect(baseUrl + url);
    return reply.type("text/html; charset=utf-8").send(page);
  }

  server.get("/admin", sendPage);
  server.get<{ Params: { "*": string } }>("/admin/*", (request, reply) => {
    if (/^(api|assets)(\/|$)/.test(request.params["*"])) throw errors.noRoute(request.method);
    return sendPage(request, reply);
  });

  for (const [name, type] of Object.entries(ASSET_TYPES)) {
    let asset: Awaited<ReturnType<typeof loadAsset>> | undefined;
    server.get(`/admin/assets/${name}`, async ({ headers }, reply) => {
      asset ??= await loadAsset(name);
      reply.headers({ ...HEADERS, etag: asset.etag, "cache-control": "no-cache", vary: "accept-encoding" });
      if (headers["if-none-match"] === asset.etag) return reply.code(304).send();
      reply.type(`${type}; charset=utf-8`);
      if (!/\bgzip\b/.test(String(headers["accept-encoding"]))) return reply.send(asset.plain);
      return reply.header("content-encoding", "gzip").send(asset.zipped);
    });
  }
}
