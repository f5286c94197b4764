import type { IncomingMessage } from "node:http";
import type { Idempotency } from "@switchboard/core/idempotency/records";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type * as v from "valibot";
import type { Caller } from "../auth/keys.ts";
import type { Guarded } from "../auth/needs.ts";
import type { Services } from "../services/services.ts";
import type { Wait } from "../services/waits.ts";
import type { Form } from "./form.ts";

type Schema = v.GenericSchema;

/** One request, already authenticated and validated. */
export interface Call<Query = unknown, Body = unknown, Who = Caller> extends Services {
  caller: Who;
  requestId: Id<"req">;
  /** The `{id}` in the path. */
  id: string;
  query: Query;
  body: Body;
  /** Set only on a `multipart` route. */
  form?: Form;
  /** Set only on a `streamed` route. */
  bytes?: IncomingMessage;
  network: string;
  /** Set if the request has an `Idempotency-Key`. */
  idempotency?: Idempotency;
  /** Aborts if the client goes away or the process begins to stop, or if a wait is cut. */
  signal(): AbortSignal;
  /** Set if the request asks to `wait`, or is `streamed`. */
  wait?: Wait;
  setHeaders(headers: Record<string, string | number>): void;
  /** Runs the request's effect, and keeps its result as the answer to a repeat, in one transaction. */
  commit<T extends object>(effect: (tx: Transaction) => Promise<T>): Promise<T>;
}

/** An answer whose JSON is ready, or whose status is not the route's usual one. */
export class Prepared {
  readonly json: string;
  readonly status: number | undefined;
  readonly replayed: boolean;

  constructor(json: string, status?: number, replayed = false) {
    this.json = json;
    this.status = status;
    this.replayed = replayed;
  }
}

/** A JSON document that is sent as it is made. If making it fails, the connection is cut. */
export class Download {
  readonly pieces: AsyncIterable<string>;
  readonly filename: string;
  constructor(pieces: AsyncIterable<string>, filename: string) {
    this.pieces = pieces;
    this.filename = filename;
  }
}

interface Definition<Query extends Schema, Body extends Schema, Answer extends Schema, Who> {
  /** Like "POST /v1/conversations/{id}/messages". */
  route: `${"GET" | "POST" | "PATCH" | "DELETE"} /${string}`;
  name: string;
  summary: string;
  query?: Query;
  body?: Body;
  /** The largest body, if not the usual. */
  maxBytes?: number;
  /** The body is multipart form data: a file in the field `file`, and the fields of `body`. */
  multipart?: boolean;
  /** The body is text that the route reads as it arrives, and must add to the idempotency fingerprint. */
  streamed?: boolean;
  /** The answer's `url` is also its `Location`. */
  redirect?: boolean;
  status?: 200 | 201 | 202 | 302;
  answer: Answer;
  /** The answer holds a secret that is shown once, so a repeat cannot have it. */
  secret?: boolean | ((answer: object) => boolean);
  /** The gate keeps this route's idempotency records. */
  throughGate?: boolean;
  handle(
    call: Call<v.InferOutput<Query>, v.InferOutput<Body>, Who>,
  ): Promise<v.InferOutput<Answer> | Prepared | Download>;
}

export interface Route extends Definition<Schema, Schema, Schema, Caller | undefined>, Guarded {
  method: string;
  path: string;
  keyed: boolean;
}

function complete(definition: { route: string } & Partial<Guarded>, keyed: boolean): Route {
  const [method, path] = definition.route.split(" ");
  return { ...definition, needs: definition.needs ?? [], method, path, keyed } as Route;
}

export function route<Q extends Schema, B extends Schema, A extends Schema>(
  definition: Definition<Q, B, A, Caller> & Guarded,
) {
  return complete(definition, true);
}

/** A route that needs no key. */
export function openRoute<Q extends Schema, B extends Schema, A extends Schema>(
  definition: Definition<Q, B, A, unknown>,
) {
  return complete(definition, false);
}
