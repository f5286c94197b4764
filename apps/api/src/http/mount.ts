import { Readable } from "node:stream";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import { parseJson } from "@switchboard/shared/contract/json";
import { storableText } from "@switchboard/shared/contract/text";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { Caller } from "../auth/keys.ts";
import { demand } from "../auth/needs.ts";
import { networkOf } from "../auth/rate-limits.ts";
import type { Services } from "../services/services.ts";
import { admitRequest } from "./admission.ts";
import { type Form, useForm, withForms } from "./form.ts";
import { readIdempotency } from "./idempotency.ts";
import { readQuery } from "./query.ts";
import { isSend, noteRefusal } from "./refusals.ts";
import { Download, Prepared, type Route } from "./route.ts";
import { runRoute } from "./run.ts";
import { withStreamedBodies } from "./streamed-body.ts";

const ENDED = new DOMException("The request has ended", "AbortError");

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Another way in to the routes than with an API key. */
export interface Entrance {
  /** Goes before each route's path. */
  prefix: string;
  /** Finds the caller or throws, before the body is read. */
  admit(request: FastifyRequest, reply: FastifyReply): Promise<Caller>;
  /** The `Location` for a redirect to `url`. */
  locate(url: string): string;
}

export function mountRoute(server: FastifyInstance, services: Services, route: Route, entrance?: Entrance): void {
  if (route.multipart) withForms(server, (scope) => addRoute(scope, services, route, entrance));
  else if (route.streamed) withStreamedBodies(server, (scope) => addRoute(scope, services, route, entrance));
  else addRoute(server, services, route, entrance);
}

function addRoute(server: FastifyInstance, services: Services, route: Route, entrance?: Entrance): void {
  const callers = new WeakMap<FastifyRequest, Caller | undefined>();
  server.route({
    method: route.method,
    url: (entrance?.prefix ?? "") + route.path.replace("{id}", ":id"),
    bodyLimit: route.maxBytes,
    async onRequest(request, reply) {
      const caller = await (entrance?.admit(request, reply) ??
        admitRequest(services, request, reply, { keyed: route.keyed }));
      // Now, so that no body is read for a caller who may not send it.
      if (caller) demand(caller, route.needs);
      callers.set(request, caller);
      // Every other body is JSON, whatever its label: `curl -d` calls it a form.
      if (!route.multipart && !route.streamed) request.headers["content-type"] = "application/json";
    },
    async handler(request, reply) {
      const run = (form?: Form) => answerRequest(services, route, callers.get(request), request, reply, form);
      const answer = await (route.multipart ? useForm(services.files, request, run) : run());
      if (answer instanceof Download) {
        reply.headers({
          "cache-control": "no-store",
          "content-disposition": `attachment; filename="${answer.filename}"`,
        });
        return reply.type("application/json; charset=utf-8").send(Readable.from(answer.pieces, { objectMode: false }));
      }
      if (route.redirect) {
        const { url } = answer as { url: string };
        reply.header("location", entrance?.locate(url) ?? url);
      }
      const { json, status, replayed } = answer instanceof Prepared ? answer : new Prepared(JSON.stringify(answer));
      if (replayed) reply.header("idempotent-replayed", "true");
      reply.code(status ?? route.status ?? 200).header("cache-control", "no-store");
      return reply.type("application/json; charset=utf-8").send(json);
    },
  });
}

async function answerRequest(
  services: Services,
  route: Route,
  caller: Caller | undefined,
  request: FastifyRequest,
  reply: FastifyReply,
  form?: Form,
): Promise<unknown> {
  const id = storableText((request.params as { id?: string }).id ?? "");
  let query: Record<string, unknown>;
  let input: unknown;
  try {
    query = readQuery(request, route.query);
    input = form?.fields ?? (route.body ? readBody(request.body as Buffer | undefined) : {});
  } catch (fault) {
    if (isSend(route)) noteRefusal(services, caller?.scope, id, fault);
    throw fault;
  }
  const identity = route.streamed ? query : input;
  const network = networkOf(request.ip);
  const idempotency =
    route.method === "POST"
      ? readIdempotency(
          request.headers["idempotency-key"],
          "Idempotency-Key",
          route.path.replace("{id}", () => id),
          form ? { channel: query.channel ?? null, ...form.fields, file: form.spool.sha256 } : identity,
        )
      : undefined;

  return runRoute(services, route, {
    caller,
    requestId: request.id as Id<"req">,
    id,
    query,
    body: input,
    bodyBytes: (request.body as Buffer | undefined)?.length ?? 0,
    form,
    bytes: route.streamed ? request.raw : undefined,
    network,
    idempotency,
    signal: () => signalOf(reply, services.stopping),
    setHeaders: (headers) => reply.headers(headers),
  });
}

export function readBody(bytes: Buffer | undefined): unknown {
  let text: string;
  try {
    text = utf8.decode(bytes);
  } catch {
    throw errors.invalid("body", "is not valid UTF-8", "Save or encode the JSON as UTF-8.");
  }
  return text.trim() === "" ? {} : parseJson(text);
}

/** A signal searches its listeners on each change, which thousands of waiting requests would make slow. */
const waitingOn = new WeakMap<AbortSignal, Set<() => void>>();

function listenersOf(stopping: AbortSignal): Set<() => void> {
  const known = waitingOn.get(stopping);
  if (known) return known;
  const listeners = new Set<() => void>();
  waitingOn.set(stopping, listeners);
  stopping.addEventListener("abort", () => {
    for (const listener of listeners) listener();
  });
  return listeners;
}

export function signalOf(reply: FastifyReply, stopping: AbortSignal): AbortSignal {
  const controller = new AbortController();
  const listeners = listenersOf(stopping);
  const abort = () => {
    listeners.delete(abort);
    // With no reason given, each would make an error with a stack.
    controller.abort(ENDED);
  };
  listeners.add(abort);
  reply.raw.once("close", abort);
  if (stopping.aborted || reply.raw.closed) abort();
  return controller.signal;
}
