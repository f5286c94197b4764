import type { FastifyInstance } from "fastify";
import { RequestError } from "../http/request-error.ts";
import { sendStoredFile } from "../http/stored-file.ts";
import type { World } from "../world/world.ts";

/** Types that a browser can only show or play. SVG and HTML could run scripts. */
const INERT_TYPE = /^(image\/(jpeg|a?png|gif|webp|bmp)|(audio|video)\/[\w.-]+)$/;

/** The files in a chat, as the person gets them: with no token and no size limit. */
export function addFileRoutes(app: FastifyInstance, world: World): void {
  app.get<{ Params: { id: string } }>("/files/:id", async (request, reply) => {
    const file = world.files.get(request.params.id)?.file;
    if (!file) throw new RequestError(404, "No message has that file.");
    const isInert = INERT_TYPE.test(file.mime_type);
    reply.type(isInert ? file.mime_type : "application/octet-stream").headers({
      "content-disposition": isInert ? "inline" : "attachment",
      "content-security-policy": "default-src 'none'; sandbox",
      "x-content-type-options": "nosniff",
    });
    return sendStoredFile(world.store, file, reply);
  });
}
