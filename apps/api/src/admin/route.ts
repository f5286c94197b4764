import type { Id } from "@switchboard/shared/contract/ids";
import { text } from "@switchboard/shared/contract/validate";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { FastifyReply, FastifyRequest } from "fastify";
import * as v from "valibot";
import type { Services } from "../services/services.ts";
import type { Access, User } from "./session.ts";

type Schema = v.GenericSchema;

type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamsOf<Rest> : never;

/** One request of the dashboard, already admitted and validated. */
interface AdminCall<Path, Query, Body, Who> extends Services {
  user: Who;
  requestId: Id<"req">;
  params: Record<ParamsOf<Path>, string>;
  query: Query;
  body: Body;
  network: string;
  request: FastifyRequest;
  reply: FastifyReply;
  commit<T>(effect: (tx: Transaction) => Promise<T>): Promise<T>;
}

type Line = `${"GET" | "POST" | "PATCH" | "DELETE"} /${string}`;

interface Definition<Path extends Line, Query extends Schema, Body extends Schema, Who extends Access> {
  /** Under /admin/api, like "GET /apps/{app}". */
  route: Path;
  access: Who;
  query?: Query;
  body?: Body;
  status?: 200 | 201 | 202;
  handle(
    call: AdminCall<Path, v.InferOutput<Query>, v.InferOutput<Body>, Who extends "anyone" ? User | undefined : User>,
  ): Promise<object>;
}

export type AdminRoute = Definition<Line, Schema, Schema, Access>;

export function adminRoute<Path extends Line, Q extends Schema, B extends Schema, Who extends Access>(
  definition: Definition<Path, Q, B, Who>,
): AdminRoute {
  return definition as unknown as AdminRoute;
}

export const SearchText = v.optional(v.pipe(text(200), v.trim()));
