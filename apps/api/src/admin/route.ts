import { text } from "@switchboard/shared/contract/validate";
import type { Scope } from "@switchboard/shared/postgres/scope";
import type { Transaction } from "@switchboard/shared/runtime/transaction";
import type { FastifyReply, FastifyRequest } from "fastify";
import * as v from "valibot";
import type { Guarded } from "../auth/needs.ts";
import type { Services } from "../services/services.ts";
import type { openApp } from "./membership.ts";
import type { Access, User } from "./session.ts";

type Schema = v.GenericSchema;

type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamsOf<Rest> : never;

/** One request of the dashboard, already admitted and validated. */
interface AdminCall<Path, Query, Body, Who> extends Services {
  user: Who;
  /** The app and the mode in the path, if it has them. */
  app: Path extends AppLine ? Awaited<ReturnType<typeof openApp>> : undefined;
  scope: Path extends `${string}{mode}${string}` ? Scope : undefined;
  params: Record<ParamsOf<Path>, string>;
  query: Query;
  body: Body;
  network: string;
  request: FastifyRequest;
  reply: FastifyReply;
  commit<T>(effect: (tx: Transaction) => Promise<T>): Promise<T>;
}

type Line = `${"GET" | "POST" | "PATCH" | "DELETE"} /${string}`;

type AppLine = `${string} /apps/{app}${string}`;

interface Definition<Path extends Line, Query extends Schema, Body extends Schema, Who extends Access> {
  /** Under /admin/api, like "GET /apps/{app}". */
  route: Path;
  access: Who;
  /** It works in a suspended app too. */
  evenSuspended?: boolean;
  query?: Query;
  body?: Body;
  status?: 200 | 201;
  handle(
    call: AdminCall<Path, v.InferOutput<Query>, v.InferOutput<Body>, Who extends "anyone" ? User | undefined : User>,
  ): Promise<object>;
}

export type AdminRoute = Definition<Line, Schema, Schema, Access> & Partial<Guarded>;

export function adminRoute<Path extends Line, Q extends Schema, B extends Schema, Who extends Access>(
  definition: Definition<Path, Q, B, Who> & (Path extends AppLine ? Guarded : unknown),
): AdminRoute {
  return definition as unknown as AdminRoute;
}

export const SearchText = v.optional(v.pipe(text(200), v.trim()));
