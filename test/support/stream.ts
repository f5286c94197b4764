import { once } from "node:events";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { createInbox } from "./inbox.ts";

/** An open stream. Rejects if the server refuses to upgrade. */
export async function openStream(url, query, { key, protocols, ...options }) {
  const headers = { ...(key && { authorization: `Bearer ${key}` }), ...options.headers };
  const socket = new WebSocket(`${url}/v1/stream?${query}`, protocols, { ...options, headers });
  onTestFinished(() => socket.terminate());
  const frames = createInbox();
  socket.on("message", (data) => frames.add(JSON.parse(data.toString())));
  const closed = new Promise((resolve) =>
    socket.on("close", (code, reason) => resolve({ code, reason: String(reason) })),
  );
  const [[response]] = await Promise.all([once(socket, "upgrade"), once(socket, "open")]);

  const events = () => frames.all.filter(({ type }) => type === "event").map(({ event }) => event);
  return {
    socket,
    frames,
    closed,
    headers: response.headers,
    events,
    untilEvents: (count) => frames.until(() => events().length >= count).then(events),
    send: (frame) => socket.send(JSON.stringify(frame)),
    /** The `ack` or `error` frame for a ref. */
    async answer(ref) {
      const isIt = (frame) => frame.ref === ref;
      return (await frames.until((all) => all.some(isIt))).find(isIt);
    },
  };
}
