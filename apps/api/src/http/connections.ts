import type { Server } from "node:http";
import { Server as NetServer, type Socket } from "node:net";
import { within } from "@switchboard/shared/util/async";
import { MAX_CONNECTIONS } from "../limits.ts";

/**
 * Bounds a server's connections. One too many closes the one that has been unused for longest, which is itself if all
 * others are in use. They are not counted by network, since behind a proxy all callers may share one.
 */
export function limitConnections(server: Server, max = MAX_CONNECTIONS): void {
  /** Each connection's requests under way. */
  const requests = new Map<Socket, number>();
  const unused = new Set<Socket>();

  function change(socket: Socket, by: number) {
    const before = requests.get(socket);
    if (before === undefined) return;
    requests.set(socket, before + by);
    if (before + by === 0) unused.add(socket);
    else unused.delete(socket);
  }
  function forget(socket: Socket) {
    requests.delete(socket);
    unused.delete(socket);
  }

  server.on("connection", (socket: Socket) => {
    requests.set(socket, 0);
    unused.add(socket);
    socket.once("close", () => forget(socket));
    if (requests.size <= max) return;
    const [oldest = socket] = unused;
    forget(oldest);
    oldest.destroy();
  });
  server.prependListener("request", ({ socket }, response) => {
    change(socket, 1);
    response.once("close", () => change(socket, -1));
  });
  server.prependListener("upgrade", ({ socket }) => change(socket, 1));
}

/**
 * Stops taking connections, and resolves when the last one has ended. Node's own `close` also hangs up on idle
 * ones, which resets a request that is already on its way. So those get `idleMs` for one more, whose answer
 * closes them. A client that is refused, unlike one that is reset, knows that it may go elsewhere.
 */
export async function drainConnections(server: Server, idleMs: number): Promise<void> {
  const ended = new Promise((resolve) => NetServer.prototype.close.call(server, resolve));
  await within(idleMs, ended);
  const closing = setInterval(() => server.closeIdleConnections(), 20).unref();
  await ended;
  clearInterval(closing);
}
