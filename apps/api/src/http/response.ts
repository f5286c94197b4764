import { type IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { finished } from "node:stream";
import { LINGER_MS } from "../limits.ts";

/** The code of the `clientError` for a request whose body has stopped coming. */
export const STALLED = "REQUEST_STALLED";

/** Decides what becomes of the connection when it falls idle, or is answered before its request has ended. */
export class Response<Request extends IncomingMessage = IncomingMessage> extends ServerResponse<Request> {
  constructor(...args: [Request]) {
    super(...args);
    this.on("timeout", this.#onIdle);
    this.on("finish", this.#linger);
  }

  /** Silence while the service works on a whole request is not the client's doing, and ends nothing. */
  #onIdle(socket: Socket): void {
    if (this.headersSent) socket.destroy();
    else if (!this.req.complete) socket.emit("error", Object.assign(new Error("The body stalled"), { code: STALLED }));
  }

  /** Closing at once would reset a client that is still writing, and the answer would be lost with that. */
  #linger(): void {
    const { req } = this;
    if (req.complete || req.destroyed) return;
    const { socket } = req;
    const timer = setTimeout(() => socket.destroy(), LINGER_MS).unref();
    // Node calls this next, if the answer is the connection's last.
    socket.destroySoon = () => socket.end();
    finished(req.resume(), () => {
      clearTimeout(timer);
      Reflect.deleteProperty(socket, "destroySoon");
      if (socket.writableEnded) socket.destroySoon();
    });
  }
}
