import { crc32, deflateSync } from "node:zlib";
import { expect } from "vitest";

export const MB = 1024 * 1024;
export const bytes = (text) => Buffer.from(text, "latin1");
export const pdf = (size = 100) => Buffer.concat([bytes("%PDF-1.4\n")], size);

/** A black picture. With `size`, `fill` follows its end up to that many bytes. */
export function png({ width = 3, height = 2, size = undefined, fill = 0 } = {}) {
  const chunk = (type, data) => {
    const body = Buffer.concat([bytes(type), data]);
    return Buffer.concat([number(data.length), body, number(crc32(body))]);
  };
  const picture = Buffer.concat([
    bytes("\x89PNG\r\n\x1a\n"),
    chunk("IHDR", Buffer.concat([number(width), number(height), Buffer.from([1, 0, 0, 0, 0])])),
    chunk("IDAT", deflateSync(Buffer.alloc((Math.ceil(width / 8) + 1) * height))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
  return size ? Buffer.concat([picture, Buffer.alloc(size - picture.length, fill)]) : picture;
}

function number(value) {
  const buffer = Buffer.alloc(4);
  buffer.writeUInt32BE(value);
  return buffer;
}

/** A form whose file has a label that is always wrong. `before` and `after` are other fields. */
export function formWith(content, { name = "upload", before = {}, after = {} } = {}) {
  const form = new FormData();
  for (const field of Object.entries(before)) form.append(...field);
  if (content) form.append("file", new Blob([content], { type: "image/gif" }), name);
  for (const field of Object.entries(after)) form.append(...field);
  return form;
}

export const upload = (app, content, { query = "", headers = {}, ...form } = {}) =>
  app.post(`/v1/files${query}`, formWith(content, form), headers);

/** Uploads, and gives the stored file. */
export async function uploaded(app, content, options = {}) {
  const { status, text, body } = await upload(app, content, options);
  expect(status, text).toBe(201);
  return body;
}

/** The API's own answer for a file's `url`: a redirect or a refusal. */
export const askForLink = (app, { url }, method = "GET") => app.request(method, new URL(url).pathname);

/** Follows the redirect, and gives `{status, headers, content}`. A refusal is given as it is. */
export async function download(app, file, method = "GET") {
  const answer = await askForLink(app, file, method);
  if (answer.status !== 302) return answer;
  const response = await fetch(answer.headers.location, { method });
  const content = Buffer.from(await response.arrayBuffer());
  return { status: response.status, headers: Object.fromEntries(response.headers), content };
}
