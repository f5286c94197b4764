import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { bodyOf } from "../support/body.ts";
import { useCluster } from "../support/cluster.ts";
import { download } from "../support/files.ts";
import { received } from "./helpers.ts";

const env = { TRANSCRIPTION_KEY: "sk-secret" };
const server = createServer();
beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  env.TRANSCRIPTION_URL = `http://127.0.0.1:${server.address().port}/v1`;
});
afterAll(() => server.close().closeAllConnections());
const cluster = useCluster({ env });

const hears = (response) => response.end(JSON.stringify({ text: "Call me back" }));

/** A voice note as the app gets it, its bytes, and the recordings that the service was posted. */
async function voiceNote(settings, answer) {
  const posted = [];
  server.removeAllListeners("request").on("request", async (request, response) => {
    const form = await new Response(await bodyOf(request), { headers: request.headers }).formData();
    posted.push(Buffer.from(await form.get("file").arrayBuffer()));
    answer(response);
  });
  const { app, person } = await cluster.chat();
  expect((await app.patch("/v1/app", { settings })).status).toBe(200);
  await person.act({ voice: true });
  const [{ content }] = await received(app, 1);
  expect(content.type).toBe("voice");
  const { status, content: audio } = await download(app, content);
  expect(status).toBe(200);
  return { content, audio, posted };
}

test("with the setting on, a voice note arrives with its transcript", async () => {
  const { content, audio, posted } = await voiceNote({ transcription: true }, hears);
  expect([content.transcript, content.transcript_error]).toEqual(["Call me back", undefined]);
  expect(posted).toEqual([audio]);
});

test.each([
  ["refuses", (response) => response.writeHead(500).end(`Bad key ${env.TRANSCRIPTION_KEY}`), /status 500/],
  ["hangs up", (response) => response.destroy(), /could not be reached/],
])("if the service %s, it arrives with transcript_error", async (_, answer, error) => {
  const { content } = await voiceNote({ transcription: true }, answer);
  expect([content.transcript, content.transcript_error]).toEqual([undefined, expect.stringMatching(error)]);
  expect(JSON.stringify(content)).not.toContain(env.TRANSCRIPTION_KEY);
});

test.each([{}, { transcription: false }])("with the settings %j, it is never posted", async (settings) => {
  const { content, posted } = await voiceNote(settings, hears);
  expect([content.transcript, content.transcript_error, posted]).toEqual([undefined, undefined, []]);
});
