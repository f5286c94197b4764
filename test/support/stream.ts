import { once } from "node:events";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { checkAnswer, checkSchema } from "./contract.ts";
import { createInbox } from "./inbox.ts";

/** An open stream. Rejects if the server refuses to upgrade. A frame that breaks the contract fails the test. */
export async function openStream(url, query, { key, protocols, ...options }) {
  const headers = { ...(key && { authorization: `Bearer ${key}` }), ...options.headers };
  const socket = new WebSocket(`${url}/v1/stream?${query}`, protocols, { ...options, headers });
  const frames = createInbox();
  onTestFinished(() => {
    socket.terminate();
    for (const frame of frames.all) checkSchema("ServerFrame", frame);
  });
  socket.on("message", (data) => frames.add(JSON.parse(data.toString())));
  const closed = new Promise((resolve) =>
    socket.on("close", (code, reason) => resolve({ code, reason: String(reason) })),
  );
  const [[response]] = await Promise.all([once(socket, "upgrade"), once(socket, "open")]);
  checkAnswer("GET", "/v1/stream", { status: response.statusCode, headers: response.headers });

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
