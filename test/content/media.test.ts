import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { MB, png, uploaded } from "../support/files.ts";
import { AUTO, deliver, sample, shown, stall } from "./helpers.ts";

const cluster = useCluster();
const media = (file, more = {}) => ({ type: "media", file_id: file.id, ...more });

test("a picture arrives byte for byte, with its formatted caption", async () => {
  const chat = await cluster.chat();
  const bytes = png({ width: 40, height: 30 });
  const file = await uploaded(chat.app, bytes, { name: "Größe 1.png" });
  expect((await deliver(chat, media(file, { caption: '**Look** "here"\r\n--x', format: "markdown" }))).status).toBe(
    "sent",
  );
  const photo = await chat.person.next();
  expect(photo).toMatchObject({ text: expect.stringContaining('Look "here"'), file: { kind: "photo" } });
  expect(photo.entities).toContainEqual({ type: "bold", offset: 0, length: 4 });
  expect(Buffer.from(await (await fetch(photo.file.url)).arrayBuffer())).toEqual(bytes);

  await deliver(chat, media(file, { kind: "document" }));
  expect((await chat.person.next()).file).toMatchObject({ kind: "document", filename: "Größe 1.png" });
});

test.each([
  ["video", { type: "media" }],
  ["audio", { type: "media" }],
  ["sticker", { type: "media", kind: "sticker" }],
  ["voice", { type: "voice", duration_seconds: 1.5 }],
])("a %s is shown as one", async (kind, content) => {
  const chat = await cluster.chat();
  const file = await uploaded(chat.app, await sample(cluster, kind));
  const sent = await deliver(chat, { ...content, file_id: file.id });
  expect(sent.error ?? sent.delivered_as).toBeUndefined();
  expect((await chat.person.next()).file.kind).toBe(kind);
});

test.each([
  ["400 × 12,000 pixels", () => png({ width: 400, height: 12_000 })],
  ["21 times as wide as high", () => png({ width: 2100, height: 100 })],
  ["over 10 MiB", () => png({ size: 10 * MB + 1 })],
])("a picture %s is refused, or with auto sent as a document", async (_, make) => {
  const chat = await cluster.chat();
  const content = media(await uploaded(chat.app, make()));
  expect((await chat.app.send(chat.conversation, content)).body.error.type).toBe("unsupported_content");
  expect(await deliver(chat, content, AUTO)).toMatchObject({ status: "sent", delivered_as: { type: "document" } });
  expect((await chat.person.next()).file.kind).toBe("document");
});

test("Ogg that is not Opus is no voice note", async () => {
  const chat = await cluster.chat();
  const vorbis = await sample(cluster, "voice");
  vorbis.write("\x01vorbis\0", vorbis.indexOf("OpusHead"), "latin1");
  const content = { type: "voice", file_id: (await uploaded(chat.app, vorbis)).id };
  expect((await chat.app.send(chat.conversation, content)).status).toBe(422);
  expect((await deliver(chat, content, AUTO)).delivered_as.type).toBe("document");
});

test("a file over 50 MB is refused whatever the fallback", async () => {
  const chat = await cluster.chat();
  const file = await uploaded(chat.app, png({ size: 51_000_000 }));
  expect(await chat.app.send(chat.conversation, media(file), AUTO)).toMatchObject({ status: 422 });
});

test("a long caption is refused, or with auto follows the file as text", async () => {
  const chat = await cluster.chat();
  const content = media(await uploaded(chat.app, png()), { caption: "c".repeat(1025) });
  expect((await chat.app.send(chat.conversation, content)).body.error.param).toBe("content.caption");
  expect((await deliver(chat, content, AUTO)).parts).toEqual({ total: 2, sent: 2 });
  expect(await shown(chat.person)).toMatchObject([{ file: { kind: "photo" } }, { text: content.caption }]);
});

test("a caption can be edited, and the file cannot", async () => {
  const chat = await cluster.chat();
  const [file, other] = [await uploaded(chat.app, png()), await uploaded(chat.app, png({ width: 20, height: 20 }))];
  const { id } = await deliver(chat, media(file, { caption: "Before" }));
  expect((await chat.app.patch(`/v1/messages/${id}`, { content: media(file, { caption: "After" }) })).status).toBe(200);
  expect((await chat.app.patch(`/v1/messages/${id}`, { content: media(other) })).status).toBe(422);
  expect((await chat.app.patch(`/v1/messages/${id}`, { content: "Text" })).status).toBe(422);
  expect(await shown(chat.person)).toMatchObject([{ text: "After", edited: true }]);
});

test("another app's file is not found", async () => {
  const [chat, other] = [await cluster.chat(), await cluster.chat()];
  const refused = await chat.app.send(chat.conversation, media(await uploaded(other.app, png())), AUTO);
  expect(refused.body.error).toMatchObject({ type: "not_found", param: "content.file_id" });
  const unneeded = await chat.app.send(chat.conversation, "Hi", { fallback: media(await uploaded(other.app, png())) });
  expect(unneeded.body.error).toMatchObject({ type: "not_found", param: "fallback.file_id" });
});

test("a recipient's privacy setting fails a voice note as unsupported content", async () => {
  const chat = await cluster.chat();
  const file = await uploaded(chat.app, await sample(cluster, "voice"));
  await cluster.fault({
    user_id: chat.person.id,
    mode: "fail",
    status: 400,
    description: "Bad Request: VOICE_MESSAGES_FORBIDDEN",
  });
  expect((await deliver(chat, { type: "voice", file_id: file.id })).error.type).toBe("unsupported_content");
});

test("a file that expires while its message waits fails the message, and frees the lane", async () => {
  const chat = await cluster.chat();
  const file = await uploaded(chat.app, png());
  cluster.clock.advance({ days: 30, minutes: -5 });
  const wait = await stall(cluster, chat, { method: "sendPhoto" });
  const { body } = await chat.app.send(chat.conversation, media(file));
  await chat.app.send(chat.conversation, "Next");
  await wait.heard();
  wait.end();
  expect((await chat.app.outcome(body.id)).error).toMatchObject({ type: "not_found", param: "content.file_id" });
  expect((await chat.person.next()).text).toBe("Next");
});
