import { readdirSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SAMPLES } from "../../files/samples.ts";
import { temporaryDataDir } from "../../testing/data-dir.ts";
import { startTestChat, startTestSimulator } from "../../testing/over-http.ts";

const MIB = 2 ** 20;
const JPEG = SAMPLES.photo.bytes;
const padded = (bytes, size) => Buffer.concat([bytes], size);
const bytesAt = async (url) => Buffer.from(await (await fetch(url)).arrayBuffer());

function pngHeader(width, height) {
  const bytes = padded(Buffer.from("\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "latin1"), 64);
  bytes.writeUInt32BE(width, 16);
  bytes.writeUInt32BE(height, 20);
  bytes.write("IDAT", 37);
  return bytes;
}

test.each([
  ["photo", "image/jpeg"],
  ["video", "video/mp4"],
  ["animation", "video/mp4"],
  ["audio", "audio/mpeg"],
  ["voice", "audio/ogg"],
  ["document", "application/pdf"],
  ["sticker", "image/webp"],
])("a %s arrives intact, and can be sent again by its id", async (kind, mime_type) => {
  const { upload, bot, received } = await startTestChat();
  const { bytes } = SAMPLES[kind];
  const { result } = await upload(kind, bytes);
  await bot(`send${kind}`, { [kind]: [result[kind]].flat().at(-1).file_id });
  const messages = await received(7);
  expect(messages).toMatchObject(
    Array(2).fill({ file: { kind, mime_type, filename: "résumé.bin", size: bytes.length } }),
  );
  expect(await bytesAt(messages[1].file.url)).toEqual(bytes);
});

test.each(["video", "animation", "audio", "voice", "sticker"])("a %s in another format is a document", async (kind) => {
  const { result } = await (await startTestChat()).upload(kind, JPEG);
  expect([result[kind], result.document.mime_type]).toEqual([undefined, "image/jpeg"]);
});

test("a photo and its caption may be at every limit", async () => {
  const { upload, received } = await startTestChat();
  const entities = [{ type: "bold", offset: 2, length: 2 }];
  const caption = "🎉".repeat(1024);
  expect((await upload("photo", pngHeader(5000, 5000))).ok).toBe(true);
  const { result } = await upload("photo", padded(pngHeader(20, 400), 10 * MIB), {
    caption,
    caption_entities: entities,
  });
  expect(result).toMatchObject({ caption, caption_entities: entities, photo: [{ height: 90 }, { height: 400 }] });
  expect((await received(7))[1]).toMatchObject({ text: caption, entities });
});

test.each([
  [
    "file of size 10485761 bytes is too big for a photo; the maximum size is 10485760 bytes",
    () => padded(JPEG, 10 * MIB + 1),
  ],
  ["PHOTO_INVALID_DIMENSIONS", () => pngHeader(5000, 5001)],
  ["PHOTO_INVALID_DIMENSIONS", () => pngHeader(401, 20)],
  ["IMAGE_PROCESS_FAILED", () => SAMPLES.document.bytes],
  ["file must be non-empty", () => Buffer.alloc(0)],
  ["message caption is too long", () => JPEG, { caption: "a".repeat(1025) }],
  ["chat not found", () => JPEG, { chat_id: 8 }],
])("a photo is refused with %s, and leaves no file", async (reason, bytes, params = {}) => {
  const dataDir = temporaryDataDir();
  const { upload } = await startTestChat({ dataDir });
  expect((await upload("photo", bytes(), params)).description).toBe(`Bad Request: ${reason}`);
  expect(readdirSync(join(dataDir, "files"))).toEqual([]);
});

test("an upload may have 50 MiB and no more", async () => {
  const { upload } = await startTestChat();
  expect((await upload("document", Buffer.alloc(50 * MIB))).result.document.file_size).toBe(50 * MIB);
  expect(await upload("document", Buffer.alloc(50 * MIB + 1))).toMatchObject({
    error_code: 413,
    description: "Request Entity Too Large",
  });
});

test("an upload goes to disk as it arrives, and is removed if it is cut off", async () => {
  const dataDir = temporaryDataDir();
  const { url, sandboxBot } = await startTestChat({ dataDir });
  const headers = { "content-type": "multipart/form-data; boundary=x" };
  const sending = request(`${url}/bot${sandboxBot.token}/sendDocument`, { method: "POST", headers }).on(
    "error",
    () => {},
  );
  sending.write(`--x\r\ncontent-disposition: form-data; name="document"; filename="a"\r\n\r\n${"a".repeat(MIB)}`);
  await expect.poll(() => readdirSync(join(dataDir, "files"))).toHaveLength(1);
  sending.destroy();
  await expect.poll(() => readdirSync(join(dataDir, "files"))).toEqual([]);
});

test("a file id serves only its own bot and kind", async () => {
  const { upload, bot, call, script } = await startTestChat();
  const { file_id } = (await upload("document", JPEG)).result.document;
  const { token } = (await script("POST", "/bots")).body;
  expect((await bot("sendPhoto", { photo: file_id })).description).toContain("type of file mismatch");
  expect((await bot("sendPhoto")).description).toContain("there is no photo in the request");
  expect((await bot("sendPhoto", { photo: "https://example.com/a.jpg" })).description).toContain("does not support");
  expect((await call("sendDocument", { document: file_id }, token)).body.description).toContain("wrong file");
  expect((await call("getFile", { file_id }, token)).body.description).toContain("wrong file_id");
});

test("a download is up to 20 MiB, for an hour, with the token", async () => {
  const { act, bot, updates, url, sandboxBot, advance } = await startTestChat();
  await act({ video: { size: 20 * MIB } });
  await act({ video: { size: 20 * MIB + 1 } });
  const [fits, tooBig] = (await updates()).map(({ message }) => message.video);
  expect((await bot("getFile", tooBig)).description).toBe("Bad Request: file is too big");
  const { file_path } = (await bot("getFile", fits)).result;
  const address = `${url}/file/bot${sandboxBot.token}/${file_path}`;
  advance(3_600_000);
  expect((await bytesAt(address)).equals(padded(SAMPLES.video.bytes, 20 * MIB))).toBe(true);
  expect((await fetch(`${url}/file/bot${sandboxBot.token}x/${file_path}`)).status).toBe(401);
  advance(1_000);
  expect((await fetch(address)).status).toBe(404);
});

test("only a photo's largest size has its bytes", async () => {
  const { act, bot, updates, url, sandboxBot } = await startTestChat();
  await act({ photo: true });
  const isOriginal = async (size) => {
    const { file_path } = (await bot("getFile", size)).result;
    return (await bytesAt(`${url}/file/bot${sandboxBot.token}/${file_path}`)).equals(JPEG);
  };
  expect(await Promise.all((await updates())[0].message.photo.map(isOriginal))).toEqual([false, true]);
});

test("files, taps, reactions and deletions outlive restarts", async () => {
  const dataDir = temporaryDataDir();
  const first = await startTestChat({ dataDir });
  await first.upload("photo", JPEG, { reply_markup: { inline_keyboard: [[{ text: "Yes", callback_data: "y" }]] } });
  const tap = await first.act({ tap: "Yes" });
  await first.act({ reaction: "👍" });
  await first.bot("deleteMessage", { message_id: 1 });
  await first.stop();
  await (await startTestSimulator({ dataDir })).stop();

  const { chat, call } = await startTestSimulator({ dataDir, now: () => 1_000_000 });
  await call("answerCallbackQuery", { callback_query_id: tap.id });
  const { data } = await chat(7);
  expect(data).toMatchObject([{ id: 2, reactions: { person: "👍" }, taps: [{ answered: true }] }]);
  expect(await bytesAt(data[0].file.url)).toEqual(JPEG);
});
