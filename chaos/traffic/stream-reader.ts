import WebSocket from "ws";
import type { LoggedEvent } from "../history.ts";
import { type Access, type ApiEvent, toLoggedEvent } from "./api.ts";

const PATIENCE_MS = 3000;

/** Follows the stream, and goes on at the other api whenever one fails. Resolves once the first is open. */
export function followStream({ apis, key }: Access, onEvent: (event: LoggedEvent) => void): Promise<void> {
  let after = "";

  function connect(turn: number, onOpen?: () => void) {
    const socket = new WebSocket(`${apis[turn % apis.length]?.replace("http", "ws")}/v1/stream?after=${after}`, {
      headers: { authorization: `Bearer ${key}` },
    });
    // Only a frozen api is left. One that answers pings and withholds events must fail the run.
    let isAlive = true;
    const watch = setInterval(() => {
      if (!isAlive) return socket.terminate();
      isAlive = false;
      if (socket.readyState === WebSocket.OPEN) socket.ping();
    }, PATIENCE_MS);
    const heard = () => {
      isAlive = true;
    };
    socket.on("pong", heard).on("open", () => {
      heard();
      onOpen?.();
    });
    socket.on("message", (data) => {
      heard();
      const { event } = JSON.parse(String(data)) as { event?: ApiEvent };
      if (!event) return;
      after = event.id;
      onEvent(toLoggedEvent(event));
    });
    socket.on("error", () => {});
    socket.on("close", () => {
      clearInterval(watch);
      setTimeout(connect, 200, turn + 1, onOpen);
    });
  }

  return new Promise((resolve) => connect(0, resolve));
}
