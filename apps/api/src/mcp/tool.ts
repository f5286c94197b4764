import type { Tool as Listing } from "@modelcontextprotocol/server";
import { errors } from "@switchboard/shared/contract/errors";
import type { Id } from "@switchboard/shared/contract/ids";
import type { Right } from "@switchboard/shared/contract/rights";
import type { KeyHolder } from "../auth/keys.ts";
import type { JsonSchema } from "../docs/json-schema.ts";
import type { Services } from "../services/services.ts";

/** Well within the minute after which most clients give up on a call. */
export const DEFAULT_WAIT_SECONDS = 25;

export type Fields = Record<string, unknown>;

/** One admitted request to `/mcp`. */
export interface Exchange {
  services: Services;
  caller: KeyHolder;
  requestId: Id<"req">;
  network: string;
  /** The JSON-RPC id of the call. */
  rpcId: unknown;
  /** What the request holds in memory while it waits, beyond what a plain one does. */
  heldBytes: number;
  /** Aborts if the client goes away or the process begins to stop. */
  signal: AbortSignal;
  /** Whether the client has hung up or cancelled, so that nobody will read the answer. */
  isAbandoned(): Promise<boolean>;
  /** Set if the key ended during the call. That is answered by HTTP, as it is before a call. */
  lostAccess?: Error;
}

/** An object's fields, in JSON Schema. */
export interface Shape {
  properties: Record<string, JsonSchema>;
  required?: string[];
}

export interface Tool {
  name: string;
  title: string;
  description: string;
  /** `takes`: it reads, and nobody else then gets what it read. `reaches_out`: to a person, or to a webhook. */
  effect: "reads" | "takes" | "reaches_out";
  /** The key must hold one of these. The routes that the tool runs check their own needs too. */
  needs: readonly Right[];
  input: Shape;
  output: Shape;
  run(exchange: Exchange, args: Fields): Promise<object>;
}

export function listingOf({ name, title, description, effect, input, output }: Tool): Listing {
  const { properties, required = [] } = input;
  return {
    name,
    title,
    description,
    inputSchema: { type: "object", properties, ...(required.length > 0 && { required }), additionalProperties: false },
    // Nothing is required, because clients hold a refusal's `{error}` to this schema too.
    outputSchema: { type: "object", properties: output.properties },
    annotations: { readOnlyHint: effect === "reads", destructiveHint: false, openWorldHint: true },
  } as Listing;
}

/** The arguments without the nulls that models give for what they leave out. The routes judge the values. */
export function readArguments({ input }: Tool, given: Fields = {}): Fields {
  const known = Object.keys(input.properties);
  const args = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  const hint = `This tool takes ${known.join(", ") || "no arguments"}.`;
  const unknown = Object.keys(args).find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw errors.invalid(unknown.slice(0, 200).toWellFormed(), "is not a known argument", hint);
  const missing = input.required?.find((name) => !(name in args));
  if (missing) throw errors.invalid(missing, "is required", hint);
  return args;
}
