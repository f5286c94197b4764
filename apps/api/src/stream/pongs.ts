import type { WebSocket } from "ws";

/**
 * Answers pings with one pong in flight, and then only the latest, as RFC 6455 allows. The library's own pongs
 * would pile up without bound for a client that pings and never reads.
 */
export function answerPings(socket: Pick<WebSocket, "on" | "pong">): void {
  let latest: Buffer | undefined;
  let isSending = false;

  function sendLatest() {
    const data = latest;
    latest = undefined;
    isSending = data !== undefined;
    if (data) socket.pong(data, false, sendLatest);
  }

  socket.on("ping", (data) => {
    latest = data;
    if (!isSending) sendLatest();
  });
}
