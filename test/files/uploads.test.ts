import { once } from "node:events";
import { readdir, readlink } from "node:fs/promises";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { beforeAll, describe, expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { checkSchema } from "../support/contract.ts";
import { askForLink, bytes, download, MB, pdf, png, upload } from "../support/files.ts";
import { stored } from "./helpers.ts";

const cluster = useCluster({ roles: ["api"] });
let owner = {};
let app = {};
beforeAll(async () => {
  owner = await cluster.operatorApp();
  app = owner.test;
});

const PART = '--b\r\nContent-Disposition: form-data; name="file"; filename="a.png"\r\n\r\n';
const FORM = { "content-type": "multipart/form-data; boundary=b" };

/** A client that writes all it has before it reads, as Python's do. */
async function writeFirst(key, body, length = body.length) {
  const socket = connect(Number(cluster.env.PORT), "127.0.0.1").pause();
  const head = `POST /v1/files HTTP/1.1\r\nHost: test\r\nConnection: close\r\nAuthorization: Bearer ${key}\r\n`;
  socket.write(`${head}Content-Type: ${FORM["content-type"]}\r\nContent-Length: ${length}\r\n\r\n`);
  await new Promise((resolve, reject) => socket.on("error", reject).write(body, resolve));
  return socket;
}

async function openSpools() {
  const descriptors = await readdir("/proc/self/fd");
  const paths = await Promise.all(descriptors.map((fd) => readlink(`/proc/self/fd/${fd}`).catch(() => "")));
  return paths.filter((path) => path.startsWith(cluster.env.DATA_DIR) && path.includes("spool-")).length;
}

test("a file comes back as it went, as a download, whatever its label said", async () => {
  const content = png({ size: 3 * MB, fill: 7 });
  const { status, body: file } = await upload(app, content, { name: '../a "b"; фото\u202e.png' });
  expect(status).toBe(201);
  expect(file).toMatchObject({
    mime_type: "image/png",
    size_bytes: 3 * MB,
    filename: 'a "b"; фото.png',
    url: `${cluster.url}/v1/files/${file.id}`,
  });
  expect(Date.parse(file.expires_at) - Date.parse(file.created_at)).toBe(30 * 86_400_000);
  const response = await download(app, file);
  expect(response.content.equals(content)).toBe(true);
  expect(response.headers).toMatchObject({
    "content-type": "image/png",
    "x-content-type-options": "nosniff",
    "content-disposition": `attachment; filename="a _b__ ____.png"; filename*=UTF-8''${encodeURIComponent(file.filename)}`,
  });
  expect((await download(app, file, "HEAD")).headers["content-length"]).toBe(String(3 * MB));
});

test("only its app and mode get the link, which needs no key, fits one file and lasts five minutes", async () => {
  const { body: file } = await upload(app, png());
  const { body: other } = await upload(app, png());
  expect((await download(cluster.client(), file)).status).toBe(401);
  expect((await download(owner.live, file)).status).toBe(404);
  expect((await download((await cluster.operatorApp()).test, file)).status).toBe(404);
  const redirect = await askForLink(app, file);
  const link = redirect.headers.location;
  expect(redirect).toMatchObject({ status: 302, body: { url: link } });
  expect((await fetch(link)).status).toBe(200);
  for (const changed of [link.replace(file.id, other.id), link.replace("expires=", "expires=9"), link.slice(0, -1)]) {
    expect((await fetch(changed)).status).toBe(403);
  }
  cluster.clock.advance({ minutes: 6 });
  const expired = await (await fetch(link)).json();
  checkSchema("ErrorAnswer", expired);
  expect(expired.error.channel_code).toBe("link_expired");
});

test("a repeat is compared by content", async () => {
  const headers = { "idempotency-key": "one" };
  const first = await upload(app, png(), { headers });
  const before = await stored(cluster);
  const repeat = await upload(app, png(), { headers });
  expect(repeat).toMatchObject({ status: 201, body: first.body, headers: { "idempotent-replayed": "true" } });
  expect((await upload(app, png({ size: 100, fill: 1 }), { headers })).body.error.channel_code).toBe("body_mismatch");
  expect(await stored(cluster)).toEqual(before);
});

test("a file of exactly 100 MiB is accepted", async () => {
  expect((await upload(app, png({ size: 100 * MB }))).body.size_bytes).toBe(100 * MB);
});

describe("nothing is stored of an upload", () => {
  const channel = { channel: "telegram" };
  test.each([
    ["that is a program", () => bytes("\x7fELF\x02\x01\x01\0\0\0"), {}, 422, "file_type_refused"],
    ["that is empty", () => bytes(""), {}, 422, "file_type_refused"],
    ["that is a document, with no scanner", pdf, {}, 422, "scanner_not_configured"],
    ["over 100 MiB", () => png({ size: 100 * MB + 1 }), {}, 400, "file"],
    [
      "too large for the channel in the query",
      () => png({ size: 51 * MB }),
      { query: "?channel=telegram" },
      422,
      "file_too_large",
    ],
    ["too large for the channel before it", () => png({ size: 51 * MB }), { before: channel }, 422, "file_too_large"],
    ["too large for the channel after it", () => png({ size: 51 * MB }), { after: channel }, 422, "file_too_large"],
    ["for an unknown channel", png, { after: { channel: "fax" } }, 400, "channel"],
    ["for a channel that is not built", png, { after: { channel: "whatsapp" } }, 501, "channel"],
    ["with an unknown field", png, { after: { colour: "red" } }, 400, "colour"],
    ["with two files", png, { after: { file: new Blob([png({ size: MB })]) } }, 400, "file"],
    ["with a path in place of the file", () => undefined, { before: { file: "a.png" } }, 400, "file"],
    ["with no file", () => undefined, { before: channel }, 400, "file"],
  ])("%s", async (_, content, options, status, cause) => {
    const before = await stored(cluster);
    const { status: given, body } = await upload(app, content(), options);
    expect([given, body.error.channel_code ?? body.error.param]).toEqual([status, cause]);
    expect(await stored(cluster)).toEqual(before);
  });

  test("that is no form, or a form with no end", async () => {
    const before = await stored(cluster);
    const unfinished = Buffer.concat([bytes(PART), png({ size: MB })]);
    for (const [body, headers] of [
      [{}, {}],
      [png({ size: 2 * MB }), { "content-type": "image/png" }],
      [unfinished, FORM],
      [Buffer.concat([bytes(PART), png()]), FORM],
      [unfinished, { "content-type": "multipart/form-data; charset=utf-8" }],
      ["nonsense", FORM],
    ]) {
      expect((await app.post("/v1/files", body, headers)).body.error?.type).toBe("invalid_request");
    }
    expect(await stored(cluster)).toEqual(before);
  });

  test.runIf(process.platform === "linux")("that is cut off", async () => {
    const before = await stored(cluster);
    const socket = await writeFirst(app.key, Buffer.concat([bytes(PART), png({ size: MB })]), 5 * MB);
    await expect.poll(openSpools, { timeout: 10_000 }).toBe(1);
    await once(socket.destroy(), "close");
    await expect.poll(openSpools, { timeout: 10_000 }).toBe(0);
    expect(await stored(cluster)).toEqual(before);
  });
});

test("a refusal in mid-upload reaches a client that is still writing", async () => {
  const form = Buffer.concat([bytes(PART), png({ size: 130 * MB }), bytes("\r\n--b--\r\n")]);
  expect(await text(await writeFirst(app.key, form))).toMatch(/^HTTP\/1.1 400.*larger than 100 MiB/s);
  expect(await text(await writeFirst("fk_test_unknown", form))).toMatch(/^HTTP\/1.1 401/);
});

test("an upload too long to be read to its end is refused by its stated length", async () => {
  expect(await text(await writeFirst(app.key, bytes(PART), 2000 * MB))).toMatch(/^HTTP\/1.1 400.*larger than 100 MiB/s);
});

test("a form of too many fields is told so", async () => {
  const before = Object.fromEntries(Array.from({ length: 11 }, (_, index) => [`field${index}`, "a"]));
  expect((await upload(app, png(), { before })).body.error.message).toBe("The body has more than 10 fields.");
});

test("an anonymous app gets exactly 20 uploads a day, even at once", async () => {
  const anonymous = await cluster.sandboxApp();
  const before = await stored(cluster);
  await upload(anonymous, pdf());
  const answers = await Promise.all(Array.from({ length: 30 }, () => upload(anonymous, png())));
  const refused = answers.filter(({ status }) => status !== 201);
  expect(refused.map(({ body }) => body.error.channel_code)).toEqual(Array(10).fill("sign_in_required"));
  const after = await stored(cluster);
  expect([after.disk.length - before.disk.length, after.disk]).toEqual([20, after.rows]);
  cluster.clock.advance({ days: 1 });
  expect((await upload(anonymous, png())).status).toBe(201);
});
