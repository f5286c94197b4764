import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import { Busboy, type BusboyHeaders } from "@fastify/busboy";
import type { FastifyRequest } from "fastify";
import type { FileStore, Upload } from "../files/store.ts";
import type { World } from "../world/world.ts";
import { RequestError } from "./request-error.ts";

const MAX_FIELD_BYTES = 2 ** 20;
const MAX_PARTS = 100;

export interface Multipart {
  fields: [name: string, bytes: Buffer][];
  uploads: Map<string, Upload>;
}

/** Gives `use` the request's body. Files in it are streamed to the store, and stay only if a message took them. */
export async function withBody<Result>(
  world: World,
  request: FastifyRequest,
  maxUploadBytes: number,
  use: (body: Buffer | Multipart | undefined) => Promise<Result>,
): Promise<Result> {
  const isMultipart =
    request.method === "POST" && /^multipart\/form-data\b/i.test(request.headers["content-type"] ?? "");
  if (!isMultipart) return use(request.body as Buffer | undefined);
  const body: Multipart = { fields: [], uploads: new Map() };
  try {
    await readParts(world.store, request, maxUploadBytes, body);
    return await use(body);
  } finally {
    for (const { id } of body.uploads.values()) if (!world.files.has(id)) world.store.remove(id);
  }
}

async function readParts(store: FileStore, { raw }: FastifyRequest, maxUploadBytes: number, body: Multipart) {
  const room = { fields: MAX_FIELD_BYTES, uploads: maxUploadBytes };
  // What is over the limit is still read, or the client would see a broken pipe instead of the 413.
  async function* within(kind: keyof typeof room, part: Readable): AsyncGenerator<Buffer> {
    for await (const chunk of part) {
      room[kind] -= chunk.length;
      if (room[kind] >= 0) yield chunk;
    }
  }
  async function keep(name: string, part: Readable, filename: string | undefined, declaredType: string) {
    if (filename === undefined) {
      body.fields.push([name, await buffer(within("fields", part))]);
      return;
    }
    const upload = await store.write(within("uploads", part));
    if (body.uploads.has(name)) store.remove(upload.id);
    else body.uploads.set(name, { ...upload, filename, declaredType });
  }

  const parts: Readable[] = [];
  const keeping: Promise<void>[] = [];
  try {
    await new Promise((resolve, reject) => {
      // Every part as bytes, because the parser would hide bad UTF-8 in a field.
      const headers = raw.headers as BusboyHeaders;
      const parser = new Busboy({ headers, isPartAFile: () => true, limits: { parts: MAX_PARTS } });
      parser.on("file", (name, part, filename, _encoding, type) => {
        parts.push(part);
        keeping.push(keep(name, part, filename, type).catch(reject));
      });
      parser.on("error", reject).on("finish", () => Promise.all(keeping).then(resolve));
      finished(raw).catch(reject);
      raw.pipe(parser);
    });
  } catch (error) {
    raw.unpipe().resume();
    for (const part of parts) part.destroy();
    await Promise.all(keeping);
    // A full disk is not the caller's mistake.
    if (error instanceof Error && "syscall" in error) throw error;
    throw new RequestError(400, "can't parse multipart/form-data");
  }
  if (room.fields < 0 || room.uploads < 0) throw new RequestError(413, "The request is too large.");
}
