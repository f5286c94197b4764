import { createChannels } from "@switchboard/channels/channels";
import { connectToGate } from "@switchboard/shared/commands/client";
import { createFiles } from "@switchboard/shared/files/files";
import { measureCommands } from "@switchboard/shared/metrics/commands";
import type { Role, Runtime } from "@switchboard/shared/runtime/runtime";
import { startTraceNotes } from "@switchboard/shared/store/trace-notes";
import { sharedAbort, within } from "@switchboard/shared/util/async";
import { mountAdmin } from "./admin/mount.ts";
import { mountPages } from "./admin/pages.ts";
import { createKeyring } from "./auth/keys.ts";
import { createRateLimits } from "./auth/rate-limits.ts";
import { mountDocs } from "./docs/mount.ts";
import { startLogHub } from "./events/hub.ts";
import { mountDownloads } from "./files/links.ts";
import { limitConnections } from "./http/connections.ts";
import { drain } from "./http/drain.ts";
import { mountHealth } from "./http/health.ts";
import { mountRoute } from "./http/mount.ts";
import { limitOpenRoutes } from "./http/open-routes.ts";
import { createPageRoom } from "./http/page-room.ts";
import { createServer } from "./http/server.ts";
import { startWaits } from "./http/waits.ts";
import { mountMcp } from "./mcp/mount.ts";
import { apiMetrics } from "./metrics.ts";
import { ROUTES } from "./routes.ts";
import { limitHooks } from "./senders/hook-limits.ts";
import { mountHooks } from "./senders/hooks.ts";
import type { Services } from "./services.ts";
import { mountStream } from "./stream/mount.ts";
import { startListeners } from "./trace/listeners.ts";
import { startTurnWaits } from "./turns/waiting.ts";

/** The api speaks HTTP and WebSocket to agents. It decides nothing about a send. */
export async function startApi(runtime: Runtime): Promise<Role> {
  const { config } = runtime;
  const stopping = sharedAbort();
  const services: Services = {
    runtime,
    gate: measureCommands(runtime, await connectToGate(runtime)),
    channels: createChannels(config),
    files: createFiles(runtime),
    keys: createKeyring(runtime),
    limits: createRateLimits(runtime),
    hub: startLogHub(runtime),
    turnWaits: startTurnWaits(runtime),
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
  limitHooks(server, services, (scope) => mountHooks(scope, services));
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
      Promise.all([streams.stop(), drain(server.server, Math.min(runtime.tempo.drainMs, config.shutdownGraceMs / 4))]),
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
