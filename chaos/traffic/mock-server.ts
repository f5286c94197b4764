import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import { Server } from "node:net";
import { lastingPort } from "../cluster/ports.ts";

export interface Exchange<Body> {
  path: string;
  headers: IncomingHttpHeaders;
  body: Body;
  answer(status: number, value: unknown): void;
  reset(): void;
}

/** A JSON server that can misbehave. */
export async function startMockServer<Body>(handle: (exchange: Exchange<Body>) => void) {
  const port = await lastingPort();
  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    let text = "";
    request.setEncoding("utf8").on("data", (chunk) => {
      text += chunk;
    });
    request.on("end", () =>
      handle({
        path: request.url ?? "",
        headers: request.headers,
        body: JSON.parse(text),
        answer(status, value) {
          // Without this, a busy connection would go on working while new ones are refused.
          response.shouldKeepAlive &&= server.listening;
          response.writeHead(status).end(JSON.stringify(value));
        },
        reset: () => request.socket.destroyed || request.socket.resetAndDestroy(),
      }),
    );
  });
  const listen = () => once(server.listen(port, "127.0.0.1"), "listening");
  await listen();
  // Unlike the HTTP server's own `close`, this hangs up on nobody: that would be a lost answer, which is another fault.
  const refuse = () => Server.prototype.close.call(server);
  return { url: `http://127.0.0.1:${port}`, listen, refuse };
}
