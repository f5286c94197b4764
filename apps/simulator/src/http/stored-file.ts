import type { Readable } from "node:stream";
import send from "@fastify/send";
import type { FastifyReply } from "fastify";
import type { FileStore } from "../files/store.ts";
import type { ChatFile } from "../world/model.ts";

/** Sets the status and headers, and returns the body. Honours `Range`, which players need in order to seek. */
export async function sendStoredFile(store: FileStore, file: ChatFile, reply: FastifyReply): Promise<Readable> {
  const options = { root: store.folder, contentType: false };
  const { statusCode, headers, stream } = await send(reply.request.raw, `/${file.id}`, options);
  reply.code(statusCode).headers(headers);
  return stream;
}
