import { errors } from "@switchboard/shared/contract/errors";
import type { FastifyInstance } from "fastify";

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
    mount(scope);
  });
}
