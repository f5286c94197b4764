import { finished } from "node:stream";
import { errors } from "@switchboard/shared/contract/errors";
import type { FastifyInstance, FastifyRequest } from "fastify";

/** How long a client that was answered early may go on writing before it is hung up on. */
const LINGER_MS = 5000;

/** Lets the routes that `mount` adds read their bodies themselves, as the bytes arrive. */
export function withStreamedBodies(server: FastifyInstance, mount: (scope: FastifyInstance) => void): void {
  server.register(async (scope) => {
    scope.addContentTypeParser("text/plain", (_request, _body, done) => done(null));
    scope.addHook("preParsing", async ({ headers }) => {
      if (/^(application\/json|multipart\/)/i.test(headers["content-type"] ?? "")) {
        const hint = "Send the text itself as `text/plain`, and its options in the query.";
        throw errors.invalid("body", "must be plain text", hint);
      }
      // Any other label will do: `curl -T` gives none, and `curl -d` calls it a form.
      headers["content-type"] = "text/plain";
    });
    scope.addHook("onResponse", async (request) => linger(request));
    mount(scope);
  });
}

/** Closing at once would reset a client that is still writing, and the answer could be lost with that. */
function linger({ raw }: FastifyRequest): void {
  if (raw.complete || raw.destroyed) return;
  const timer = setTimeout(() => raw.socket.destroy(), LINGER_MS).unref();
  finished(raw.resume(), () => clearTimeout(timer));
}
