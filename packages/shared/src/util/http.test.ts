import { once } from "node:events";
import { createServer } from "node:http";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { Agent } from "undici";
import { describe, expect, onTestFinished, test } from "vitest";
import { callHttp } from "./http.ts";

async function serve(handle, agentOptions = {}) {
  const paths = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const root = `http://127.0.0.1:${server.address().port}`;
  const agent = new Agent(agentOptions);
  onTestFinished(async () => {
    await agent.destroy();
    server.close().closeAllConnections();
  });
  const defaults = { headers: {}, body: "{}", timeoutMs: 10_000, maxBytes: 100, signal: new AbortController().signal };
  const call = (more = {}, path = "/") => callHttp(agent, { url: new URL(root + path), ...defaults, ...more });
  return { server, paths, call };
}

describe("an answer", () => {
  test("comes with its status and body, whatever the status", async () => {
    const { call } = await serve(async (request, response) => {
      response.writeHead(500).end(`${request.method} ${request.url} ${request.headers.note} ${await text(request)}`);
    });
    expect(await call({ headers: { note: "hi" }, body: "café" }, "/a?b=c")).toEqual({
      headers: expect.any(Object),
      ok: true,
      status: 500,
      body: Buffer.from("POST /a?b=c hi café"),
      truncated: false,
    });
  });

  test("that redirects is not followed", async () => {
    const { call, paths } = await serve((_, response) => response.writeHead(307, { location: "/elsewhere" }).end());
    expect(await call()).toMatchObject({ ok: true, status: 307 });
    expect(paths).toEqual(["/"]);
  });

  test("of exactly maxBytes is whole", async () => {
    const { call } = await serve((_, response) => response.end("x".repeat(100)));
    expect(await call()).toMatchObject({ body: Buffer.alloc(100, "x"), truncated: false });
  });

  test("that goes on past maxBytes is cut, and hung up on", async () => {
    const { call, server } = await serve((_, response) => response.write("x".repeat(101)));
    const hungUp = once(server, "request").then(([, response]) => once(response, "close"));
    expect(await call()).toMatchObject({ ok: true, body: Buffer.alloc(100, "x"), truncated: true });
    await hungUp;
  });
});

describe("a call is not written", () => {
  test("if the connection is refused", async () => {
    const { call, server } = await serve(() => {});
    await once(server.close(), "close");
    expect(await call()).toEqual({ ok: false, code: "ECONNREFUSED", written: false, status: undefined });
  });

  test("if it was aborted beforehand", async () => {
    const { call } = await serve((_, response) => response.end());
    expect(await call({ signal: AbortSignal.abort() })).toMatchObject({ code: "ABORTED", written: false });
  });

  test("if a header cannot be sent", async () => {
    const { call } = await serve((_, response) => response.end());
    expect(await call({ headers: { note: "two\nlines" } })).toMatchObject({ ok: false, written: false });
  });

  test("if it times out waiting for a connection, nor once there is one", async () => {
    const { call, server, paths } = await serve((request, response) => request.url === "/held" || response.end(), {
      connections: 1,
    });
    const held = call({}, "/held");
    const [, response] = await once(server, "request");
    expect(await call({ timeoutMs: 1 }, "/late")).toMatchObject({ code: "TIMEOUT", written: false });
    response.end();
    await held;
    expect(await call({}, "/next")).toMatchObject({ ok: true });
    expect(paths).toEqual(["/held", "/next"]);
  });
});

describe("a call counts as written", () => {
  test("if the server hangs up on it", async () => {
    const { call, paths } = await serve((request) => request.socket.resetAndDestroy());
    expect(await call()).toMatchObject({ ok: false, written: true, status: undefined });
    expect(paths).toHaveLength(1);
  });

  test("if it is aborted while the server has it", async () => {
    const stop = new AbortController();
    const { call } = await serve(() => stop.abort());
    expect(await call({ signal: stop.signal })).toMatchObject({ code: "ABORTED", written: true });
  });

  test("if the answer stalls after its headers", async () => {
    const { call } = await serve((_, response) => response.writeHead(200).write("part"));
    expect(await call({ timeoutMs: 1000 })).toEqual({ ok: false, code: "TIMEOUT", written: true, status: 200 });
  });
});

describe("a call that may no longer be written", () => {
  test("is not made once it has its connection", async () => {
    let isOurs = true;
    const answerAndLose = (_, response) => {
      isOurs = false;
      response.end();
    };
    const { call, paths } = await serve(answerAndLose, { connections: 1 });
    const mayWrite = () => isOurs;
    const [first, second] = await Promise.all([call({ mayWrite }, "/first"), call({ mayWrite }, "/second")]);
    expect(first.ok).toBe(true);
    expect(second).toMatchObject({ ok: false, code: "WITHDRAWN", written: false });
    await call({}, "/third");
    expect(paths).toEqual(["/first", "/third"]);
  });

  test("is cut short halfway through an upload", async () => {
    const body = new PassThrough();
    let isOurs = true;
    const { server, call } = await serve(() => {});
    const result = call({ body, headers: { "content-length": "4" }, mayWrite: () => isOurs });
    body.write("ab");
    const [request] = await once(server, "request");
    isOurs = false;
    body.end("cd");
    await expect(text(request)).rejects.toThrow("aborted");
    expect(await result).toMatchObject({ ok: false, code: "WITHDRAWN", written: false });
  });
});
