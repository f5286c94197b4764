import websocket from "@fastify/websocket";
import Fastify, { type FastifyError, type FastifyInstance } from "fastify";
import { Faults } from "./bot-api/faults.ts";
import type { FloodLimits } from "./bot-api/flood-limits.ts";
import { addBotApiRoutes } from "./bot-api/routes.ts";
import { addDiscord } from "./discord/discord.ts";
import { addFaultRoutes } from "./fault-routes.ts";
import { addGraph } from "./graph/routes.ts";
import { addPageRoutes } from "./http/page-routes.ts";
import { refuseOtherSites } from "./http/same-site.ts";
import { addRelay } from "./relay/relay.ts";
import { addBotRoutes } from "./script/bot-routes.ts";
import { addChatRoutes } from "./script/chat-routes.ts";
import { addFileRoutes } from "./script/file-routes.ts";
import { addGroupRoutes } from "./script/group-routes.ts";
import { addPersonRoutes } from "./script/person-routes.ts";
import { addSlack } from "./slack/slack.ts";
import type { World } from "./world/world.ts";

export function createServer(world: World, floodLimits?: FloodLimits, publishedAs?: string): FastifyInstance {
  const app = Fastify({
    // Closing the sockets is what ends long polls and hung requests on stop.
    forceCloseConnections: true,
    return503OnClosing: false,
    routerOptions: { maxParamLength: 1024 },
  });
  // Routes get the raw bytes: the Bot API and the script routes read them by different rules.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  // Left unread, so that a route can stream its files to disk.
  app.addContentTypeParser("multipart/form-data", (_request, _stream, done) => done(null));
  app.addHook("onRequest", (request) => refuseOtherSites(request, publishedAs));
  app.setErrorHandler((error: FastifyError, _request, reply) => {
    reply.code(error.statusCode ?? 500).send({ error: { message: error.message } });
  });
  app.setNotFoundHandler((request, reply) => {
    const isBotApi = /^(\/file)?\/bot(?!s\b)/.test(request.url);
    const message = `The simulator has no ${request.method} route at this path; docs/simulator.md lists its routes.`;
    reply.code(404).send(isBotApi ? { ok: false, error_code: 404, description: "Not Found" } : { error: { message } });
  });

  app.register(websocket);
  const faults = new Faults();
  app.addHook("preClose", async () => faults.close());
  addBotApiRoutes(app, world, faults, floodLimits);
  addBotRoutes(app, world);
  addPersonRoutes(app, world);
  addChatRoutes(app, world);
  addGroupRoutes(app, world);
  addFileRoutes(app, world);
  addFaultRoutes(app, world, faults, [
    addRelay(app, world, faults),
    addGraph(app, world, faults, floodLimits !== undefined),
    addSlack(app, world, faults, floodLimits !== undefined),
    addDiscord(app, world, faults, floodLimits !== undefined),
  ]);
  addPageRoutes(app, world);
  return app;
}
