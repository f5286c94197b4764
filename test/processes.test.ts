import { once } from "node:events";
import { createServer } from "node:http";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { useCluster } from "./support/cluster.ts";
import { png, uploaded } from "./support/files.ts";
import { spawnSwitchboard, stopProcesses } from "./support/processes.ts";
import { echo, startReceiver, subscribe } from "./support/receiver.ts";

// Separate processes keep the real timing, at which a death takes a lease and a sweep to be noticed.
vi.setConfig({ testTimeout: 60_000 });
const cluster = useCluster({ roles: [] });
afterEach(stopProcesses);

async function serve(role, env = {}) {
  const served = spawnSwitchboard(["serve", role], { env: { ...cluster.env, LOG_LEVEL: "info", ...env } });
  await served.waitFor(/"ready"/);
  return served;
}

test("a conversation crosses four processes, by webhook reply, HTTP and the stream", async () => {
  const processes = await Promise.all(["api", "gate", "dispatcher", "poller"].map((role) => serve(role)));
  const { app, person, conversation } = await cluster.chat();
  const stream = await app.stream();
  await subscribe(app, echo);

  await person.say("By webhook");
  expect((await person.next()).text).toBe("By webhook");
  expect((await app.send(conversation, "By HTTP")).status).toBe(202);
  expect((await person.next()).text).toBe("By HTTP");
  stream.send({ type: "send", ref: "1", conversation, content: "By stream" });
  expect(await stream.answer("1")).toMatchObject({ type: "ack" });
  expect((await person.next()).text).toBe("By stream");

  expect((await stream.untilEvents(4)).map(({ type, data }) => [type, data.message.content.text])).toEqual([
    ["message.received", "By webhook"],
    ["message.sent", "By webhook"],
    ["message.sent", "By HTTP"],
    ["message.sent", "By stream"],
  ]);
  for (const ended of await Promise.all(processes.map((served) => served.stop()))) {
    expect(ended).toMatchObject({ code: 0, stderr: "", stdout: expect.not.stringContaining('"level":"error"') });
  }
});

test("the built command loads what it needs only later: markdown's thread, uploads and transcription", async () => {
  const listener = createServer((request, response) =>
    request.resume().on("end", () => response.end('{"text": "Heard"}')),
  );
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => listener.close().closeAllConnections());
  const TRANSCRIPTION_URL = `http://127.0.0.1:${listener.address().port}/v1`;
  await Promise.all(["api", "gate", "poller"].map((role) => serve(role, { TRANSCRIPTION_URL })));
  const { app, person, conversation } = await cluster.chat();

  await app.send(conversation, { type: "text", format: "markdown", text: `**Bold** ${"word ".repeat(600)}` });
  expect((await person.next()).entities).toEqual([{ type: "bold", offset: 0, length: 4 }]);
  await app.send(conversation, { type: "media", file_id: (await uploaded(app, png())).id });
  expect((await person.next()).file.kind).toBe("photo");
  await app.patch("/v1/app", { settings: { transcription: true } });
  await person.act({ voice: true });
  expect((await app.nextEvent("message.received")).data.message.content.transcript).toBe("Heard");
  expect((await app.get("/docs")).text).toContain("Switchboard");
});

test("a gate killed during a send leaves it delivery_unknown, never repeats it, and the next one goes", async () => {
  // Passes the gate's calls on to the simulator, and keeps the answer to one of them.
  const relay = await startReceiver(async (call, _, { path, raw }) => {
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: raw };
    const answer = await fetch(cluster.simulator.url + path, request)
      .then((it) => it.text())
      .catch(() => 502);
    return call.text === "A" ? new Promise(() => {}) : answer;
  });
  const [doomed] = await Promise.all([
    serve("gate", { TELEGRAM_API_ROOT: new URL(relay.url).origin }),
    serve("api"),
    serve("poller"),
  ]);
  const { app, person, conversation } = await cluster.chat();
  const [a, b] = [await app.send(conversation, "A"), await app.send(conversation, "B")];
  expect((await person.next()).text).toBe("A");

  await doomed.stop("SIGKILL");
  await serve("gate");
  expect(await app.outcome(a.body.id)).toMatchObject({ status: "failed", error: { channel_code: "delivery_unknown" } });
  expect((await app.outcome(b.body.id)).status).toBe("sent");
  expect((await person.received()).slice(1).map(({ text }) => text)).toEqual(["A", "B"]);
});
