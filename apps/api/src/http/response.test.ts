import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { LINGER_MS } from "../limits.ts";
import { Response, STALLED } from "./response.ts";

/** The server's side of a request that has come this far. */
async function receive(body) {
  const server = createServer({ ServerResponse: Response }).listen(0, "127.0.0.1");
  const faults = [];
  server.on("clientError", ({ code }) => faults.push(code));
  await once(server, "listening");
  const client = connect(server.address().port, "127.0.0.1").on("error", () => {});
  client.write(`POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\n${body}`);
  onTestFinished(() => server.close().closeAllConnections());
  const [request, response] = await once(server, "request");
  await once(request, "data");
  await new Promise(setImmediate);
  return { socket: request.socket, response, faults };
}

test("an idle connection stays while the service works, and goes once its answer is not being read", async () => {
  const { socket, response, faults } = await receive("{}");
  socket.emit("timeout");
  expect([socket.destroyed, faults]).toEqual([false, []]);
  response.write("a");
  socket.emit("timeout");
  expect(socket.destroyed).toBe(true);
});

test("a body that has stopped coming is the client's fault", async () => {
  const { socket, faults } = await receive("{");
  socket.emit("timeout");
  expect(faults).toEqual([STALLED]);
});

test("a client that was answered early has only so long to finish", async () => {
  const { socket, response } = await receive("{");
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  await once(response.end(), "finish");
  expect(socket.destroyed).toBe(false);
  vi.advanceTimersByTime(LINGER_MS);
  expect(socket.destroyed).toBe(true);
});
