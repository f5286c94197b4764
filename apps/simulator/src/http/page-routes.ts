import { readdir, readFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { projectPath } from "@switchboard/shared/util/project-path";
import type { FastifyInstance, FastifyReply } from "fastify";
import { findBot } from "../world/bots.ts";
import type { World } from "../world/world.ts";
import { RequestError } from "./request-error.ts";

const CONTENT_TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
};

const PAGE_HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cache-control": "no-cache",
};

export function addPageRoutes(app: FastifyInstance, world: World): void {
  app.get("/", (_request, reply) => sendPageFile(reply, "index.html"));
  app.get<{ Params: { file: string } }>("/page/:file", (request, reply) => sendPageFile(reply, request.params.file));

  // Stands in for t.me/<username>; the page reads the bot and `?start=` from its own address.
  app.get<{ Params: { username: string } }>("/:username", (request, reply) => {
    const { username } = request.params;
    if (findBot(world, username)?.username.toLowerCase() !== username.toLowerCase()) {
      throw new RequestError(404, "No bot of this simulator has that username; GET /bots lists them.");
    }
    return sendPageFile(reply, "index.html");
  });
}

async function sendPageFile(reply: FastifyReply, name: string): Promise<FastifyReply> {
  const folder = projectPath("apps/simulator/page");
  const type = CONTENT_TYPES[extname(name)];
  // Only names that the folder lists, so that no path can lead out of it.
  if (!type || !(await readdir(folder)).includes(name)) throw new RequestError(404, "The page has no such file.");
  const content = await readFile(join(folder, name));
  return reply.headers(PAGE_HEADERS).type(type).send(content);
}
