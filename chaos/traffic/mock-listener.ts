// A mock's sockets, in a process of their own. Node accepts one connection in each turn of its loop, and the run's
// own turns are so long that a gate's new connections would wait there past their calls' deadline.
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import { Server } from "node:net";

export interface Arrival {
  id: number;
  path: string;
  headers: IncomingHttpHeaders;
  text: string;
}

/** A request that is given no answer is reset. */
export type Order = "listen" | "refuse" | { id: number; answer?: { status: number; text: string } };

const tell = (message: Arrival | "listening") => process.send?.(message);
const open = new Map<number, ServerResponse>();
let lastId = 0;

const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  let text = "";
  request.setEncoding("utf8").on("data", (chunk) => {
    text += chunk;
  });
  request.on("end", () => {
    open.set(++lastId, response);
    tell({ id: lastId, path: request.url ?? "", headers: request.headers, text });
  });
});

function obey(order: Order): void {
  if (order === "listen") return void server.listen(Number(process.argv[2]), "127.0.0.1", () => tell("listening"));
  // Unlike the HTTP server's own `close`, this hangs up on nobody: that would be a lost answer, which is another fault.
  if (order === "refuse") return void Server.prototype.close.call(server);
  const response = open.get(order.id);
  open.delete(order.id);
  if (!response || response.req.socket.destroyed) return;
  if (!order.answer) return void response.req.socket.resetAndDestroy();
  // Without this, a busy connection would go on working while new ones are refused.
  response.shouldKeepAlive &&= server.listening;
  response.writeHead(order.answer.status).end(order.answer.text);
}

// Ctrl-C reaches the whole group, and the run decides when this ends.
process.on("SIGINT", () => {});
process.on("message", obey).on("disconnect", () => process.exit());
obey("listen");
