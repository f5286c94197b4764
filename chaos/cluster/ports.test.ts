import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../../test/support/processes.ts";
import { lastingPort, PORTS_PER_SHARE } from "./ports.ts";

const LOWEST_EPHEMERAL_PORT = 32_768;

async function draw(count, next) {
  const ports = [];
  while (ports.length < count) ports.push(await next());
  return ports;
}

test("a test's ports do not repeat, and are neither the system's to give nor another share's", async () => {
  const own = await draw(300, freePort);
  const others = await draw(PORTS_PER_SHARE, lastingPort);
  expect(new Set(own).size).toBe(own.length);
  expect(Math.max(...own, ...others)).toBeLessThan(LOWEST_EPHEMERAL_PORT);
  expect(own.filter((port) => others.includes(port))).toEqual([]);
});

test("a port that is still in use is passed over when its turn comes again", async () => {
  const taken = await freePort();
  const server = createServer().listen(taken, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  expect(await draw(PORTS_PER_SHARE, freePort)).not.toContain(taken);
});
