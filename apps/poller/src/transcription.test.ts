import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { parseSettings } from "@switchboard/channels/settings";
import { expect, onTestFinished, test } from "vitest";
import { transcribe } from "./transcription.ts";

const KEY = "sk-secret";
const AUDIO = Buffer.from("OggS\0\x01\x02");
const FILE = { mime_type: "audio/ogg", size_bytes: AUDIO.length };

async function mock(answer, path = "/v1") {
  const calls = [];
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    calls.push({ url, headers, form: await new Response(body, { headers }).formData() });
    answer(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const TRANSCRIPTION_URL = `http://127.0.0.1:${server.address().port}${path}`;
  return { calls, config: parseSettings({ TRANSCRIPTION_URL, TRANSCRIPTION_KEY: KEY }) };
}

const run = (config, signal = new AbortController().signal) => transcribe(config, FILE, Readable.from([AUDIO]), signal);

test.each(["/v1", "/v1/", "/v1/audio/transcriptions"])("posts the recording when given %s", async (path) => {
  const { calls, config } = await mock((response) => response.end(JSON.stringify({ text: " Hi\0 \ud800 " })), path);
  expect(await run(config)).toEqual({ transcript: "Hi\ufffd \ufffd" });
  const [{ url, headers, form }] = calls;
  expect([url, headers.authorization]).toEqual(["/v1/audio/transcriptions", `Bearer ${KEY}`]);
  expect([form.get("model"), form.get("file").name]).toEqual(["gpt-transcribe", "voice.ogg"]);
  expect(Buffer.from(await form.get("file").arrayBuffer())).toEqual(AUDIO);
});

test.each([
  ["status 401", (response) => response.writeHead(401).end(`Incorrect key ${KEY}`)],
  ["no transcript", (response) => response.end("<html>")],
  ["no transcript", (response) => response.end("null")],
  ["could not be reached", (response) => response.destroy()],
])("a failure says %s, and not the key", async (words, answer) => {
  const { error } = await run((await mock(answer)).config);
  expect(error).toContain(words);
  expect(error).not.toContain(KEY);
});

test("it ends at its deadline, when called off, and without a setting", async () => {
  const { config } = await mock((response) => response.write("{"));
  expect((await run({ ...config, transcriptionTimeoutMs: 100 })).error).toContain("in time");
  expect((await run(config, AbortSignal.abort())).error).toContain("interrupted");
  expect((await run(parseSettings({}))).error).toContain("TRANSCRIPTION_URL");
});
