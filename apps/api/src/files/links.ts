import { createHmac, timingSafeEqual } from "node:crypto";
import { findFiles } from "@switchboard/core/files/records";
import { MissingFileError } from "@switchboard/core/files/store";
import { errors } from "@switchboard/shared/contract/errors";
import { MINUTE } from "@switchboard/shared/contract/limits";
import type { Runtime } from "@switchboard/shared/runtime/runtime";
import type { FastifyInstance } from "fastify";
import { admitRequest } from "../http/admission.ts";
import type { Services } from "../services/services.ts";

const LINK_LIFE_MS = 5 * MINUTE;

function sign(key: string, id: string, expires: string): string {
  return createHmac("sha256", key).update(`file link\n${id}\n${expires}`).digest("hex");
}

/** A link that gives a file's bytes, with no key, for a few minutes. */
export function signedLink(runtime: Runtime, id: string): string {
  const expires = String(runtime.clock.now() + LINK_LIFE_MS);
  return `${runtime.config.baseUrl}/downloads/${id}?expires=${expires}&signature=${sign(runtime.config.secretKey, id, expires)}`;
}

export function isSigned(runtime: Runtime, id: string, { expires, signature }: Record<string, unknown>): boolean {
  if (typeof expires !== "string" || typeof signature !== "string" || !/^[\da-f]{64}$/.test(signature)) return false;
  const isOurs = [runtime.config.secretKey, runtime.config.previousSecretKey].some(
    (key) => key !== undefined && timingSafeEqual(Buffer.from(signature), Buffer.from(sign(key, id, expires))),
  );
  return isOurs && Number(expires) > runtime.clock.now();
}

/** Serves the links. Bytes in S3 pass through here too, so the bucket can stay private and erasure ends a link. */
export function mountDownloads(server: FastifyInstance, services: Services): void {
  const { runtime, files } = services;
  server.route<{ Params: { id: string }; Querystring: Record<string, unknown> }>({
    method: ["GET", "HEAD"],
    url: "/downloads/:id",
    async handler(request, reply) {
      await admitRequest(services, request, reply, { keyed: false });
      const { id } = request.params;
      if (!isSigned(runtime, id, request.query)) throw errors.linkInvalid();
      const [file] = await findFiles(runtime.sql, [id], runtime.clock.now());
      if (!file) throw errors.notFound("file");
      const open = () =>
        files.open(file.id).catch((error) => {
          runtime.log.error({ err: error, request_id: request.id }, "A file could not be read");
          throw error instanceof MissingFileError ? errors.notFound("file") : errors.filesUnavailable();
        });
      const bytes = request.method === "GET" ? await open() : undefined;
      reply.headers({
        "content-type": file.mime_type,
        "content-length": file.size_bytes,
        "content-disposition": asAttachment(file.filename ?? file.id),
        "x-content-type-options": "nosniff",
        "content-security-policy": "default-src 'none'; sandbox",
        "cache-control": "private, no-store",
      });
      return reply.send(bytes);
    },
  });
}

/** The name twice, as RFC 6266 advises: plain for old clients, and exact. */
function asAttachment(name: string): string {
  const plain = name.replace(/[^\w .()+,-]/gu, "_");
  const exact = encodeURIComponent(name).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return `attachment; filename="${plain}"; filename*=UTF-8''${exact}`;
}
