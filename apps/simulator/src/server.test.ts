import { expect, test } from "vitest";
import { createServer } from "./server.ts";
import { sandboxBot } from "./world/bots.ts";
import { World } from "./world/world.ts";

function request(method, url, headers = {}, publishedAs = undefined) {
  const world = new World(Date.now);
  sandboxBot(world);
  return createServer(world, undefined, publishedAs).inject({
    method,
    url,
    headers: { host: "127.0.0.1:8081", ...headers },
  });
}

test.each([
  ["POST", { origin: "http://127.0.0.1:8081", "sec-fetch-site": "same-origin" }, 201],
  ["POST", { host: "localhost:9000" }, 201],
  ["POST", { origin: "https://example.com" }, 403],
  ["POST", { origin: "http://127.0.0.1:3000" }, 403],
  ["POST", { origin: "null" }, 403],
  ["GET", { host: "localhost.example.com:8081" }, 403],
  ["GET", { "sec-fetch-site": "cross-site", "sec-fetch-dest": "script" }, 403],
  ["GET", { "sec-fetch-site": "cross-site", "sec-fetch-dest": "document" }, 200],
])("%s with %j gets %i", async (method, headers, status) => {
  expect((await request(method, "/bots", headers)).statusCode).toBe(status);
});

test.each([
  [{ host: "docker:8081" }, 200],
  [{ host: "172.17.0.1:8081" }, 200],
  [{ host: "docker.example.com:8081" }, 403],
  [{ host: "docker:8081", origin: "https://example.com" }, 403],
])("only when published does %j get %i", async (headers, status) => {
  expect((await request("GET", "/bots", headers, "docker")).statusCode).toBe(status);
  expect((await request("GET", "/bots", headers)).statusCode).toBe(403);
});

test.each(["/", "/switchboard_sandbox_bot?start=abc"])("%s is the page, under a strict policy", async (path) => {
  const { body, headers } = await request("GET", path);
  expect(body).toContain('role="log"');
  expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';/);
});

test.each(["/unknown_bot", "/page/missing.js", "/page/..%2Fpage%2Fmain.js"])("%s is not found", async (path) => {
  expect((await request("GET", path)).statusCode).toBe(404);
});
