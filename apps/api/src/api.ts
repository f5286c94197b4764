import { createChannels } from "@switchboard/channels/channels";
import { connectToGate } from "@switchboard/core/commands/client";
import { createFiles } from "@switchboard/core/files/files";
import { createPageRoom } from "@switchboard/core/paging/page-room";
import { startListeners } from "@switchboard/core/trace/listeners";
import { startTraceNotes } from "@switchboard/core/trace/notes";
import { createTurnOpener } from "@switchboard/core/turns/push";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { sharedAbort, within } from "@switchboard/shared/util/async";
import { mountAdmin } from "./admin/mount.ts";
import { mountPages } from "./admin/pages.ts";
import { createKeyring } from "./auth/keys.ts";
import { createRateLimits } from "./auth/rate-limits.ts";
import { mountDocs } from "./docs/mount.ts";
import { mountDownloads } from "./files/links.ts";
import { drainConnections, limitConnections } from "./http/connections.ts";
import { mountHealth } from "./http/health.ts";
import { mountRoute } from "./http/mount.ts";
import { limitOpenRoutes } from "./http/open-routes.ts";
import { createServer } from "./http/server.ts";
import { mountMcp } from "./mcp/mount.ts";
import { apiMetrics } from "./metrics.ts";
import { ROUTES } from "./routes.ts";
import { mountHooks } from "./senders/hooks.ts";
import { startLogHub } from "./services/log-hub.ts";
import type { Services } from "./services/services.ts";
import { createTurnReads } from "./services/turn-reads.ts";
import { startTurnWaits } from "./services/turn-waits.ts";
import { startWaits } from "./services/waits.ts";
import { mountStream } from "./stream/mount.ts";

/** The api speaks HTTP and WebSocket to agents. It decides nothing about a send. */
export async function startApi(runtime: Runtime): Promise<Role> {
  const { config } = runtime;
  const stopping = sharedAbort();
  const services: Services = {
    runtime,
    gate: await connectToGate(runtime),
    channels: createChannels(config),
    files: createFiles(runtime),
    keys: createKeyring(runtime),
    limits: createRateLimits(runtime),
    hub: startLogHub(runtime),
    turnWaits: startTurnWaits(runtime),
    turnReads: createTurnReads(runtime),
    openTurn: createTurnOpener(runtime),
    waits: startWaits(runtime),
    pageRoom: createPageRoom(),
    notes: startTraceNotes(runtime),
    listeners: startListeners(runtime),
    stopping: stopping.signal,
  };
  const server = createServer(services);
  apiMetrics(runtime).watchRequests(server);
  const streams = await mountStream(server, services);
  for (const route of ROUTES) mountRoute(server, services, route);
  mountMcp(server, services);
  mountAdmin(server, services);
  mountDownloads(server, services);
  server.register(async (scope) => mountHooks(scope, services));
  limitOpenRoutes(server, runtime, (scope) => {
    mountPages(scope, config.baseUrl);
    mountDocs(scope, config.baseUrl);
    mountHealth(scope, services);
  });
  limitConnections(server.server);

  async function stop() {
    stopping.abort();
    await within(
      config.shutdownGraceMs,
      Promise.all([
        streams.stop(),
        drainConnections(server.server, Math.min(runtime.timing.drainMs, config.shutdownGraceMs / 4)),
      ]),
    );
    server.server.closeAllConnections();
    await within(1000, server.close());
    services.gate.close();
    await within(1000, Promise.all([services.notes.stop(), services.listeners.stop()]));
    await Promise.all([
      services.hub.stop(),
      services.waits.stop(),
      services.turnWaits.stop(),
      services.channels.close(),
      services.files.close(),
    ]);
  }

  try {
    await server.listen({ host: config.host, port: config.port });
  } catch (error) {
    await stop();
    throw error;
  }
  return { stop };
}
