import { once } from "node:events";
import { WebSocket } from "ws";

/** Opens a stream that notes its events' ids. `missing` throws once it has closed, or has had anything but an event. */
export async function openReader({ url, key }: { url: string; key: string }, query = "") {
  const socket = new WebSocket(`${url.replace("http", "ws")}/v1/stream${query}`, {
    headers: { authorization: `Bearer ${key}` },
  });
  const ids: string[] = [];
  let fault: string | undefined;
  socket.on("message", (data) => {
    const frame = JSON.parse(String(data));
    if (frame.type === "event") ids.push(frame.event.id);
    else fault ??= `was sent ${data}`;
  });
  socket.on("close", (code, reason) => {
    fault ??= `closed with ${code} ${reason}`;
  });
  socket.on("error", ({ message }) => {
    fault ??= `failed: ${message}`;
  });
  await once(socket, "open");

  return {
    missing(expected: string[]): number {
      if (fault) throw new Error(`A stream ${fault}`);
      return Math.max(0, expected.length - ids.length);
    },
    mustHave(expected: string[]): void {
      if (ids.length !== expected.length || ids.some((id, index) => id !== expected[index]))
        throw new Error("A stream's events were not those of the log, each once and in order");
    },
    close: () => socket.terminate(),
  };
}
