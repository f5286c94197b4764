import type { IncomingMessage } from "node:http";
import { finished } from "node:stream";
import type { Files } from "@switchboard/core/files/files";
import type { Spool } from "@switchboard/core/files/spool";
import { errors } from "@switchboard/shared/contract/errors";
import { MAX_FILE_BYTES } from "@switchboard/shared/contract/files";
import { storable } from "@switchboard/shared/contract/json";
import { ServiceError } from "@switchboard/shared/contract/service-error";
import type { FastifyInstance, FastifyRequest } from "fastify";

const HOW = "Send multipart form data with one file in the field `file`, as in `curl -F file=@photo.png`.";
/** How much of a refused body is read before the client is hung up on. */
export const MAX_DRAINED_BYTES = 10 * MAX_FILE_BYTES;
export const MAX_FIELDS = 10;

const isPastDraining = ({ headers }: Pick<IncomingMessage, "headers">) =>
  Number(headers["content-length"]) > MAX_DRAINED_BYTES;

export interface Form {
  spool: Spool;
  filename: string | undefined;
  /** The other fields. An empty one counts as absent. */
  fields: Record<string, unknown>;
}

/** Lets the routes that `mount` adds take forms. They get a scope of their own, so no other route runs its hooks. */
export function withForms(server: FastifyInstance, mount: (scope: FastifyInstance) => void): void {
  server.register(async (scope) => {
    await scope.register(import("@fastify/multipart"), {
      limits: { files: 1, fields: MAX_FIELDS, fieldSize: 1024, fileSize: MAX_FILE_BYTES + 1 },
      isPartAFile: (name, type, filename) => name === "file" && (filename !== undefined || type !== "text/plain"),
    });
    scope.addHook("preParsing", async ({ headers }) => {
      if (!/^multipart\/form-data\s*;/i.test(headers["content-type"] ?? "")) {
        throw errors.invalid("body", "is not multipart form data with a boundary", HOW);
      }
      if (isPastDraining({ headers })) throw errors.fileTooLarge();
    });
    scope.addHook("onSend", async (request, reply) => {
      if (!(await drain(request.raw))) reply.header("connection", "close");
    });
    mount(scope);
  });
}

/**
 * Reads and drops the rest of a body, and tells whether it came to the end. Most clients write all of it before
 * they read, so an earlier answer would reach them as a reset.
 */
function drain(body: IncomingMessage): Promise<boolean> | boolean {
  if (body.readableEnded) return true;
  if (isPastDraining(body)) return false;
  return new Promise((resolve) => {
    let left = MAX_DRAINED_BYTES;
    finished(body, (error) => resolve(!error));
    body.unpipe();
    body.on("data", (chunk: Buffer) => {
      left -= chunk.length;
      if (left < 0) resolve(false);
    });
    body.resume();
  });
}

/** Takes in the whole form, since a field may follow the file, and frees the file once `use` has ended. */
export async function useForm<T>(files: Files, request: FastifyRequest, use: (form: Form) => Promise<T>): Promise<T> {
  const form: Partial<Form> = {};
  try {
    const fields = await readParts(files, request, form).catch((error) => Promise.reject(explain(error, request)));
    if ("file" in fields) throw errors.invalid("file", "is text rather than a file with a name", HOW);
    if (!form.spool) throw errors.invalid("file", "is required", HOW);
    return await use({ spool: form.spool, filename: form.filename, fields });
  } finally {
    await form.spool?.close();
  }
}

async function readParts(files: Files, request: FastifyRequest, form: Partial<Form>): Promise<Form["fields"]> {
  // The parser would wait forever for a client that left while its key was checked.
  if (request.raw.destroyed) throw errors.malformedRequest("was cut off");
  const fields = new Map<string, unknown>();
  for await (const part of request.parts()) {
    if (part.type === "field") {
      if (part.value !== "") fields.set(part.fieldname, part.value);
      continue;
    }
    // Past its limit the parser skips to the end of the part, however far that is.
    part.file.once("limit", () => part.file.destroy(errors.fileTooLarge()));
    // Browsers and curl write a quotation mark in a name this way.
    form.filename = part.filename?.replaceAll("%22", '"');
    form.spool = await files.spool(part.file);
    if (!form.spool) throw errors.fileTooLarge();
  }
  return storable(Object.fromEntries(fields));
}

/** A failed system call while the client is still there is the disk's fault. Anything else is the form's. */
function explain(error: unknown, request: FastifyRequest): unknown {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (error instanceof ServiceError) return error;
  if (syscall && !request.socket.destroyed) return errors.filesUnavailable();
  if (code === "FST_REQ_FILE_TOO_LARGE") return errors.fileTooLarge();
  if (code === "FST_FIELDS_LIMIT") return errors.invalid("body", `has more than ${MAX_FIELDS} fields`, HOW);
  if (code === "FST_FILES_LIMIT") return errors.invalid("file", "is given more than once", HOW);
  return errors.invalid("body", "is not a complete, well-formed multipart form", HOW);
}
