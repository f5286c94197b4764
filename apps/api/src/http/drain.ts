import type { Server as HttpServer } from "node:http";
import { Server } from "node:net";
import { within } from "@switchboard/shared/util/async";

/**
 * Stops taking connections, and resolves when the last one has ended. Node's own `close` also hangs up on idle
 * ones, which resets a request that is already on its way. So those get `idleMs` for one more, whose answer
 * closes them. A client that is refused, unlike one that is reset, knows that it may go elsewhere.
 */
export async function drain(server: HttpServer, idleMs: number): Promise<void> {
  const ended = new Promise((resolve) => Server.prototype.close.call(server, resolve));
  await within(idleMs, ended);
  const closing = setInterval(() => server.closeIdleConnections(), 20).unref();
  await ended;
  clearInterval(closing);
}
