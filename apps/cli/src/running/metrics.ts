import { once } from "node:events";
import { createServer } from "node:http";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import { collectDefaultMetrics, register } from "prom-client";
import { listeningOn } from "../system/ports.ts";
import { createScraper } from "./scrape.ts";

type Answer = [status: number, body: string, contentType?: string];

/** Serves what an orchestrator asks of a process: is it alive, may it take work, and how is it doing. */
export async function serveMetrics(runtime: Runtime, port: number, isReady: () => Promise<boolean>) {
  const { host } = runtime.config;
  const scrape = createScraper(runtime);
  collectDefaultMetrics();

  async function answer(path: string | undefined): Promise<Answer> {
    if (path === "/healthz") return [200, "ok\n"];
    if (path === "/readyz") return (await isReady()) ? [200, "ready\n"] : [503, "not ready\n"];
    if (path === "/metrics") return [200, (await scrape()) + (await register.metrics()), register.contentType];
    return [404, "Try /healthz, /readyz or /metrics.\n"];
  }

  const server = createServer(async (request, response) => {
    const [status, body, type] = await answer(request.url?.split("?")[0]).catch((): Answer => [503, "unavailable\n"]);
    response.writeHead(status, { "content-type": type ?? "text/plain" }).end(body);
  });
  await listeningOn({ setting: "METRICS_PORT", host, port }, () => once(server.listen(port, host), "listening"));
  return {
    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
