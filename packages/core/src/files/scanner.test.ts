import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { createScanner, scan } from "./scanner.ts";

const large = {
  async *chunks() {
    for (let count = 0; count < 200; count++) yield Buffer.alloc(64 * 1024, 1);
  },
};

/** A clamd that resets the connection, with no answer, once it has read `limit` bytes. */
async function resettingAt(limit) {
  const server = createServer((socket) => {
    socket.on("error", () => {});
    socket.on("data", (data) => {
      if (socket.bytesRead > limit) socket.resetAndDestroy();
      else if (data.toString("hex").endsWith("00000000")) socket.end("stream: OK\0");
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `tcp://127.0.0.1:${server.address().port}`;
}

test("a file is too large if the scanner hangs up on it alone, even when its answer is lost", async () => {
  expect(await scan(await resettingAt(100_000), large)).toBe("too_large");
});

test("a scanner that hangs up on everything is away", async () => {
  await expect(scan(await resettingAt(0), large)).rejects.toThrow();
});

test("after a failure, files share one short question to a scanner that hangs, and are scanned once it is back", async () => {
  let mood = "broken";
  let calls = 0;
  const server = createServer((socket) => {
    calls++;
    socket.on("error", () => {});
    socket.on("data", (data) => {
      if (mood === "hanging" || !data.toString("hex").endsWith("00000000")) return;
      socket.end(mood === "well" ? "stream: OK\0" : "ERROR\0");
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const scanner = createScanner(`tcp://127.0.0.1:${server.address().port}`, 1500);
  const empty = { async *chunks() {} };
  await expect(scanner(empty)).rejects.toThrow("no verdict");
  mood = "hanging";
  await Promise.all([1, 2, 3].map(() => expect(scanner(empty)).rejects.toThrow("called off")));
  expect(calls).toBe(2);
  mood = "well";
  expect(await scanner(empty)).toBe("clean");
});
