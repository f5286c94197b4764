import { readdir } from "node:fs/promises";
import { join } from "node:path";

export const MB = 1024 * 1024;
export const bytes = (text) => Buffer.from(text, "latin1");

/** A PNG of 3 by 2 pixels as far as its header goes, filled up to `size`. */
export function png(size = 100, fill = 0) {
  const header = bytes("\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x03\0\0\0\x02\x08\x02\0\0\0CRC!\0\0\0\0IDAT");
  return Buffer.concat([header, Buffer.alloc(size - header.length, fill)]);
}

export const pdf = (size = 100) => Buffer.concat([bytes("%PDF-1.4\n")], size);

/** Uploads as `fetch` does, under a label that is always wrong. `before` and `after` are other fields. */
export async function upload(cluster, app, content, options = {}) {
  const { name = "upload", before = {}, after = {}, query = "", headers = {} } = options;
  const body = new FormData();
  for (const field of Object.entries(before)) body.append(...field);
  if (content) body.append("file", new Blob([content], { type: "image/gif" }), name);
  for (const field of Object.entries(after)) body.append(...field);
  const response = await fetch(`${cluster.url}/v1/files${query}`, {
    method: "POST",
    headers: { authorization: `Bearer ${app.key}`, ...headers },
    body,
  });
  return { status: response.status, headers: Object.fromEntries(response.headers), body: await response.json() };
}

export const download = (app, file, options = {}) =>
  fetch(file.url, { headers: { authorization: `Bearer ${app.key}` }, ...options });

/** The names of the files on disk and the ids of the rows. */
export async function stored(cluster) {
  const folder = join(cluster.env.DATA_DIR, "files");
  const entries = await readdir(folder, { recursive: true, withFileTypes: true }).catch(() => []);
  const rows = await cluster.sql`select id from files order by id`;
  const disk = entries.filter((entry) => entry.isFile()).map((entry) => entry.name);
  return { disk: disk.sort(), rows: rows.map(({ id }) => id) };
}
