import { EventEmitter } from "node:events";
import { expect, test, vi } from "vitest";
import { answerPings } from "./pongs.ts";

test("while a pong is unsent, only the latest ping waits for one", () => {
  const socket = Object.assign(new EventEmitter(), { pong: vi.fn() });
  const ping = (text) => socket.emit("ping", Buffer.from(text));
  const flush = () => socket.pong.mock.lastCall[2]();
  const pongs = () => socket.pong.mock.calls.map(([data]) => String(data));
  answerPings(socket);
  for (const text of ["a", "b", "c"]) ping(text);
  expect(pongs()).toEqual(["a"]);
  flush();
  flush();
  ping("");
  expect(pongs()).toEqual(["a", "c", ""]);
});
